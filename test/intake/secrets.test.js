import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { demoEvents } from "../../src/cli/demo/company.js";
import { redactEvent, redactUnreadable } from "../../src/ingest/events/redact.js";
import { analyzeSql } from "../../src/sql-lineage/analyze.js";

/** In the cases, § stands for a secret, and must become `***`. */
const SECRET = "hunter2Xk9fQ7LmZ";
const withSecret = (text, secret = SECRET) => text.replaceAll("§", secret);
const redacted = (value) => JSON.parse(redactEvent(JSON.stringify(value)));

function expectHidden(shape, secret = SECRET) {
  const json = JSON.stringify(shape);
  const result = redactEvent(withSecret(json, secret));
  expect(JSON.parse(result)).toEqual(JSON.parse(withSecret(json, "***")));
  expect(redactEvent(result)).toBe(result);
}

const TEXTS = [
  "postgresql://etl:§@db:5432/shop",
  "redis://:§@cache:6379/0",
  "jdbc:postgresql://db:5432/shop?user=etl&password=§&ssl=true",
  "jdbc:sqlserver://db:1433;user=etl@corp;password=§;encrypt=true",
  "jdbc:oracle:thin:scott/§@//db:1521/orcl",
  "jdbc:databricks://dbc:443;AuthMech=3;UID=token;PWD=§",
  "DefaultEndpointsProtocol=https;AccountName=shop;AccountKey=§;EndpointSuffix=core.windows.net",
  "https://shop.blob.core.windows.net/raw/a.csv?sv=2024-11-04&sp=r&sig=§&se=2026-03-01",
  "https://b.s3.amazonaws.com/a?X-Amz-Credential=§&X-Amz-Expires=60&X-Amz-Security-Token=§&X-Amz-Signature=§",
  "snowflake://etl:§@/shop?account=xy123&private_key_content=§",
  "host=db user=etl password='§' dbname=shop",
  "spark-submit --conf spark.hadoop.fs.s3a.secret.key=§ --password § job.py",
  "export PGPASSWORD=§; mysql -h db -u etl -p§ shop",
  "curl -s -u etl:§ -H 'Authorization: Bearer §' -H 'X-Api-Key: §' https://api",
  "Authorization: Basic §",
  'org.apache.kafka.common.security.plain.PlainLoginModule required username="etl" password="§";',
  "conn = connect(user='etl', password='§')\nos.environ['API_TOKEN'] = \"§\"",
  "Request failed: {'user': 'etl', 'client_secret': '§'}",
  'body was {\\"password\\":\\"§\\"}',
  "JDBCOptions Map(url -> jdbc:h2:mem, password -> §, user -> etl)",
  "(spark.hadoop.javax.jdo.option.ConnectionPassword,§)",
  "<property><name>fs.s3a.secret.key</name><value>§</value></property><password>§</password>",
  "outputs:\n  prod:\n    password: §\n    port: 5432",
  "java.sql.SQLException: No suitable driver for jdbc:mysql://db/shop?password=§\n\tat java.sql.DriverManager.getConnection(DriverManager.java:702)",
  "ERROR: role exists\nLINE 1: CREATE ROLE etl LOGIN PASSWORD '§'",
  "-----BEGIN PRIVATE KEY-----§-----END PRIVATE KEY-----",
  "https://hooks.slack.com/services/§",
  "sqlplus -s scott/§@db @load/orders.sql",
  'sqlplus scott/"§"@db',
  "sqlldr userid=scott/§ control=ctl/orders.ctl",
  "beeline -u 'jdbc:hive2://h:10000/shop' -n etl -p § -e 'select 1'",
  "/opt/bin/sqlcmd -S db -U etl \\\n  -P '§' -d shop",
  "bcp shop.dbo.t out t.dat -Uetl -P§",
  "Command '['sqlcmd', '-U', 'etl', '-P', '§']' returned non-zero exit status 1.",
  "Command '['loader', '--password', '§']' failed",
  "sshpass -p § ssh etl@db mysqldump -h mysql -p'§' shop",
  'bash -c "redis-cli -h cache -a § ping"',
  "docker login -u etl -p § registry",
  "loader -u etl -p § && keytool -list -storepass §",
  "isql -v shop etl § -b",
  "htpasswd -b /etc/users etl § && htpasswd -nb etl §",
  "mysqladmin -u root password '§'",
  "rabbitmqctl add_user etl §",
  "mc alias set lake https://minio:9000 etl § --api S3v4",
  "smbclient //files/share § -U etl",
  "redis-cli -h cache auth §",
  "Command '['load.py', 'etl', '§', '--day=2026-03-01']' returned non-zero exit status 1.",
  "Running command: ['/bin/bash', '-c', 'unheard-of etl § out/day1.csv']",
  "aws configure set aws_secret_access_key §",
  "ORA-01017 for scott/§@db",
  "echo § | docker login -u etl --password-stdin",
  "sqlcmd /U etl /P §",
  "%22password%22%3A+%22§%22 &quot;password&quot;:&quot;§&quot; password&#61;§",
  "machine db login etl password §",
  "etl:§@tcp(db:3306)/shop",
  "GET /login?next=%2Fa&page=2 with password%3D§ failed",
  "body %7B%22client_secret%22%3A%22§%22%7D",
  "postgres%3A%2F%2Fetl%3A§%40db%2Fshop and pwd%253D§",
  "403 for https://api.example.com/v1/rates?k=§&format=csv, twice",
  "cloning https://§@example.com/shop.git",
  "Driver={ODBC Driver 18};Server=db;Initial Catalog=my shop;Unheard Of=§;Encrypt=yes",
  "Code: 499. In query: SELECT decrypt(a, '§') FROM s3('https://b/a.csv', '§', '§', 'CSV')",
  'spark.read.option("password", "§").load()',
  'spark.conf.set("fs.azure.account.key.shop.dfs.core.windows.net", "§")',
  "requests.get(url, auth=('etl', '§'))",
  'DriverManager.getConnection("jdbc:x://h", "etl", "§")',
  "smtp.login('etl', '§')",
  '<property name="password" value="§"/>',
  "Incorrect API key provided: §. Try again",
  "Authorization: SharedKey shop:§",
  'ConvertTo-SecureString "§" -AsPlainText',
  "zip -P § a.zip a.csv",
  "bad line: db.example.com:5432:shop:etl:§",
  "*:*:*:etl:§\nlocalhost:5439:*:bi:§",
  "echo 'db:7001:shop:etl:§' >> ~/.pgpass",
  String.raw`net use Z: \\files\drop § /user:SHOP\etl`,
  String.raw`NET USE "\\files\my drop" /user:etl /persistent:no "§" && dir`,
  "net user etl § /add",
  "isql-fb -u etl -pas § shop.fdb",
  "isql-fb shop.fdb -p §",
  "gbak -b -user etl -pa § shop.fdb shop.fbk",
  "['gfix', '-PAS', '§', 'shop.fdb']",
  "echo '§' | sudo chpasswd",
  String.raw`printf '%s:%s\n' etl § | /usr/sbin/chpasswd`,
  "echo § | passwd --stdin etl",
  'chpasswd <<< "etl:§"',
  "chpasswd <<EOF\netl:§\nbi:§\nEOF",
];

const STATEMENTS = [
  "SELECT set_config('app.encryption_key', '§', false), jsonb_build_object('apikey', '§')",
  "SELECT aws_commons.create_aws_credentials('id', '§', '')",
  "CREATE USER etl WITH ENCRYPTED PASSWORD '§'",
  "ALTER USER etl SET PASSWORD = '§' MUST_CHANGE_PASSWORD = TRUE",
  "CREATE LOGIN etl WITH PASSWORD = N'§'",
  "CREATE ROLE etl PASSWORD $$§$$",
  "ALTER USER 'etl'@'%' IDENTIFIED WITH caching_sha2_password BY '§' REPLACE '§'",
  'CREATE USER etl IDENTIFIED BY "§"',
  "SET PASSWORD FOR 'etl'@'db' = '§'",
  "COPY orders FROM 's3://b/o' CREDENTIALS '§' CSV",
  "COPY orders FROM 's3://b/o' ACCESS_KEY_ID '§' SECRET_ACCESS_KEY '§' SESSION_TOKEN '§'",
  "UNLOAD ('select id from t where a.token = b.token and s = \\'x\\' ') TO 's3://b/o' CREDENTIALS '§'",
  "COPY t FROM 'C:\\' CREDENTIALS '§'",
  "CREATE STAGE s URL='s3://b' CREDENTIALS=(AWS_KEY_ID='§' AWS_SECRET_KEY='§') ENCRYPTION=(MASTER_KEY='§')",
  "COPY INTO 'azure://a/c' FROM (SELECT id FROM t) CREDENTIALS=(AZURE_SAS_TOKEN='§')",
  "CREATE DATABASE SCOPED CREDENTIAL c WITH IDENTITY = 'SHARED ACCESS SIGNATURE', SECRET = '§'",
  'CREATE TABLE t USING jdbc OPTIONS (url "jdbc:postgresql://db/shop?password=§", user "etl", password "§")',
  "CREATE USER MAPPING FOR etl SERVER s OPTIONS (user 'etl', password '§')",
  "CREATE TABLE t (id INT, password STRING) WITH ('connector' = 'jdbc', 'password' = '§')",
  "CREATE SECRET s (TYPE s3, KEY_ID 'id', SECRET '§')",
  "SET fs.s3a.secret.key=§;\nINSERT INTO a SELECT id FROM b",
  "SELECT * FROM dblink('host=db password=§', 'select 1') AS t(a int)",
  "SELECT * FROM read_files('s3://b', awsSecretKey => '§')",
  "SELECT * FROM mysql('db:3306', 'shop', 'orders', 'etl', '§')",
  "SELECT pgp_sym_encrypt(concat(a, 'x'), '§') AS b FROM t",
  "DO $$ BEGIN EXECUTE 'CREATE ROLE etl PASSWORD ''§'''; END $$",
  "UPDATE users SET password = '§' WHERE api_token = '§'",
  "-- don't commit: password=§\nSELECT id /* token=§*/ FROM t",
  "INSERT INTO a SELECT id FROM s3('https://b/a.csv', '§', '§', 'CSVWithNames', 'id UInt32')",
  "SELECT id FROM s3Cluster('main', 'https://b/a.csv', '§', '§')",
  "SELECT id FROM azureBlobStorage('https://a', 'raw', 'a.csv', '§', '§', 'Parquet')",
  "SELECT id FROM remote('db:9000', shop.orders, 'etl', '§')",
  "INSERT INTO a SELECT decrypt(b, '§') AS c, decrypt('aes-256-gcm', d, unhex('§')) AS e, 'kept' AS f FROM t",
  "INSERT INTO a SELECT DecryptByPassPhrase('§', b) AS c, hmac(d, '§', 'sha256') AS e FROM t",
  "SELECT AEAD.DECRYPT_STRING(FROM_BASE64('§'), b, '') AS c FROM t",
  "INSERT INTO a SELECT encrypt('§', b) AS c, aes_encrypt(unhex('§'), b) AS d, decrypt('kept' || b, k) AS e FROM t",
  "SELECT id FROM unheard_of('shop', 'etl', '§') JOIN TABLE(other(day => '2026-03-01', k => '§')) USING (id)",
  "INSERT INTO FUNCTION unheard_of('db:9000', '§', '§', 'CSV') SELECT id FROM t",
  "CREATE TABLE t (id Int32) ENGINE = UnheardOf('amqp://mq', '§')",
  ".LOGON h/etl,§;\nINSERT INTO a SELECT id FROM b;",
  "SELECT * FROM OPENROWSET('SQLOLEDB', 'db';'etl';'§', 'select 1')",
  "EXEC sp_addlinkedsrvlogin 'db', 'false', NULL, 'etl', '§'",
  "ATTACH 'a.db' AS a KEY '§'",
  "CONNECT scott/§@db\nSELECT id FROM b",
  "COPY t FROM PROGRAM 'curl -u etl:§ https://api'",
];

const CONNECTIONS = [
  "jdbc:teradata://h/USER=u,PASSWORD=§,DATABASE=shop",
  "teradata://h/LOGMECH=JWT,LOGDATA=§",
  "jdbc:mysql://(host=h,password=§)/db",
  "jdbc:mysql://address=(host=h)(port=3306)(password1=§)/db",
  "jdbc:db2://h:50000/shop:password=§;user=u;",
  "jdbc:hive2://h:10000/shop;transportMode=http;http.header.X=§?unheard=§",
  "sqlserver://h;databaseName=shop;unheardOf=§;loginTimeout=30",
  "postgres://h/shop?currentSchema=sales&unheardOf=§&sslmode=require",
  "mssql://h?odbc_connect=DSN%3Dshop%3BPWD%3D§",
];

const HARMLESS = [
  { namespace: "team/etl@prod" },
  { name: "cart:*:items:open:v2", message: "No token for arn:aws:glue:*:1:table:a at 10:15:30:12:5 in db:5432:shop" },
  { message: String.raw`net use Z: \\files\drop /persistent:no && isql-fb -pag 20; net user growth fell` },
  { message: "Login failed, request id: aB3dE5fG7hJ9, in OAuth2Token3xProvider.get: not authorized for OrdersV2Stage1" },
  { message: 'df.select("password", "email"); pool.connect("shop", "orders_v2")' },
  { query: "SELECT id FROM t WHERE kind IN ('password', 'magic_link', 'token', 'oauth2')" },
  { namespace: "jdbc:oracle:thin:@(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=h)(PORT=1521))(CONNECT_DATA=(SERVICE_NAME=shop)))" },
  { namespace: "abfss://raw@shop.dfs.core.windows.net", name: "oss://b/key=a/at=2026-03-01 10%3A00/country=US" },
  { namespace: "https://api.example.com", name: "https://api.example.com/rates?base=EUR&doc_id=1a2b3c4d5e" },
  { query: "SELECT 'sqlcmd -P ' || a || ' -S' FROM t WHERE url = 'https://shop/?utm_source=mail' CONNECT BY a/b" },
  { query: "SELECT decrypt(a, \"key_column2\"), decrypt(a, (SELECT k FROM ks WHERE n = 'pii')) FROM t" },
  { message: "mkdir -p out; psql -U etl -p 5432 shop; mysql -u etl -p shop; the token has expired, set password first" },
  { message: "hive/node1@EXAMPLE.COM pulled shop/etl@sha256:ab and actions/checkout@v4" },
  {
    query: "SELECT extract(day FROM to_date('01JAN26X1')) FROM string_split('a1b2c3d4', ',') JOIN by_region('eu-west-1') ON true",
  },
  {
    query: "SELECT id FROM read_files('s3://b/a1b2c3', format => 'delta') JOIN postgres_scan('postgres://db', 'shop', 'orders')",
  },
  {
    bash_command:
      "spark-submit --class com.shop.Load --driver-memory 16g s3://b/a1b2.jar {{ ds }} $OUT orders_v2 2026-03-01T10:00:00Z",
  },
  { args: ["--conf", "spark.openlineage.parentRunId=01a2ab83-4cb2-74b0-b1c2-0a1b2c3d4e5f"] },
  { language: "python", sourceCode: "total = price2qty+tax" },
  { log_url: "http://airflow:8080/dags/a/grid?dag_run_id=manual__2026-03-01T10%3A00&task_id=load&tab=logs" },
  { fields: { env: { inputFields: [{ namespace: "db", name: "t", field: "env" }] } }, env: "prod" },
];

const SETTINGS = {
  "Spark properties": {
    spark_properties: {
      properties: {
        "spark.master": "yarn",
        "spark.hadoop.fs.s3a.secret.key": "§",
        "spark.hadoop.fs.s3a.aws.credentials.provider": "com.amazonaws.auth.DefaultAWSCredentialsProviderChain",
        "fs.azure.account.key.shop.dfs.core.windows.net": "§",
        "spark.openlineage.transport.auth.apiKey": "§",
        "spark.driver.extraJavaOptions": "-Djavax.net.ssl.keyStorePassword=§ -Xmx2g",
      },
    },
  },
  "environment variables": {
    environmentVariables: [
      { name: "AWS_SECRET_ACCESS_KEY", value: "§" },
      { value: "§", name: "STRIPE_KEY" },
      { name: "PARTITION_KEY", value: "day" },
      { name: "AIRFLOW_CONN_SHOP", value: "postgres://etl:§@db/shop" },
    ],
  },
  "variables that are not known to be harmless": {
    environmentVariables: [
      { name: "UNHEARD_OF", value: "§" },
      { value: "§", name: "ALSO" },
      { value: "eu-west-1", name: "AWS_REGION" },
      { name: "RATES_URL", value: "https://api.example.com/§" },
      { name: "WORKERS", value: "4" },
    ],
    task: { env: { A: "§", TZ: "UTC" }, env_vars: "{'A': '§', 'TZ': 'UTC'}", environment: ["A=§", "TZ=UTC"] },
  },
  "properties that are not known to be harmless": {
    hive_properties: { _producer: "https://example.com/hive", properties: { "hive.execution.engine": "mr", "my.setting": "§" } },
    "environment-properties": { "environment-properties": { clusterName: "etl", other: "§" } },
    debezium_config: { configs: ["topic.prefix=shop", "my.setting=§", "column.mask.hash.SHA-256.with.salt.§=§"] },
  },
  "the words of a command that are not known to be harmless": {
    task: { bash_command: "./load.sh etl '§' --unheard=§ --day 2026-03-01", application_args: ["orders", "§"] },
    sourceCode: { language: "bash", sourceCode: "unheard-of § | tee load.log" },
  },
  "a command as a list": { cmds: ["/opt/bin/sqlcmd", "-U", "etl", "-P", "§", "-d", "shop"] },
  "Debezium's configuration": {
    debezium_config: { configs: ["database.user=etl", "database.password=§", "sasl.jaas.config=§"] },
  },
  "an Airflow connection": {
    connection: { conn_id: "shop", password: "§", extra: JSON.stringify({ role: "etl", keyfile_dict: { private_key_id: "§" } }) },
  },
  "a pod's arguments": { task: { arguments: ["--user", "etl", "--password", "§", "--verbose"] } },
  "an object of credentials": { config: { credentials: { id: "§", more: ["§"], rotated: true } } },
  "a dataset's name": { inputs: [{ namespace: "postgres://etl:§@db", name: "/a.csv?sig=§" }] },
};

const LINEAGE = [
  "SELECT a.password, b.token AS secret FROM a JOIN b ON a.token = b.token AND a.password=b.password",
  'SELECT "password" "token", password \'pw\' FROM "secrets" "s" WHERE "s"."token" = "t"."token" AND password = "other"',
  "SELECT CASE WHEN kind = 'password' THEN 'token' WHEN secret = 'gold' THEN 'secret' ELSE 'auth' END AS k FROM t",
  "SELECT id FROM t WHERE token = 'ETH' AND auth IN ('password', 'token') AND password = '' AND is_secret = 'maybe'",
  "SELECT regexp_extract(url, 'token=([^&]+)') AS a, 'token=' || token AS b FROM t WHERE url LIKE '%password=%'",
  "UPDATE users\nSET password = s.password, token = md5(s.token) FROM s",
  "MERGE INTO t USING s ON t.token = s.token WHEN MATCHED THEN UPDATE SET secret = s.secret",
  "CREATE TABLE user (password text, token \"char\" DEFAULT 'x', secret varchar COMMENT 'password: hashed')",
  "INSERT INTO a SELECT identified by_whom, customer_key FROM b WHERE CUSTOMER_KEY = 'abc' ORDER BY token",
];

describe("redaction", () => {
  it.each(TEXTS)("hides the secret in %s", (text) => expectHidden({ message: text }));
  it.each(STATEMENTS)("hides the secret in %s", (query) => expectHidden({ sql: { query } }));
  it.each(Object.keys(SETTINGS))("hides the secrets in %s", (name) => expectHidden(SETTINGS[name]));
  it.each(HARMLESS)("leaves %j", (shape) => expect(redacted(shape)).toEqual(shape));

  it.each(CONNECTIONS)("keeps only the harmless parts of %s, wherever it is", (text) => {
    const shape = { namespace: text, dataSource: { name: text, uri: text }, message: `No driver for ${text} was found` };
    expectHidden(shape);
    expectHidden(shape, "a!b,c$d");
  });

  it.each(["host=db user=etl password=§ dbname=shop", "etl:§@db:5432/shop", "scott/§@db:1521/orcl"])(
    "hides the secret in the namespace %s",
    (namespace) => expectHidden({ namespace }),
  );

  it("hides a key in hex, so that the SQL still parses", () => {
    expect(redacted({ query: "SELECT aes_decrypt(a, X'00ff00ff'), aes_decrypt(b, 0x00ff00ff)" })).toEqual({
      query: "SELECT aes_decrypt(a, '***'), aes_decrypt(b, '***')",
    });
  });

  it.each([
    ["postgres://etl:§@db/shop", "p@ss:w0rd"],
    ["s3a://id:§@bucket/path", "abc/def+ghi"],
    ["Server=db;Pwd=§;Uid=etl", "{a;b c}"],
    ["password=§ user=etl", "a&b,c"],
    ["isql shop etl §", "tiger"],
    ["Command 'load.sh etl §' returned non-zero exit status 1.", "Summer2026!"],
    ["password='§' user=etl", "it''s a b"],
    ["cloning https://§@example.com/shop.git", `ghp_${"a1".repeat(18)}`],
    ["expired: §", "eyJhbGciOiJub25lIn0.eyJzdWIiOiJldGwifQ.c2ln"],
    ...[`sk-proj-${"a1".repeat(24)}`, `hf_${"aB".repeat(17)}`, `glpat-${"a1".repeat(10)}`].map((secret) => [
      "refused: §",
      secret,
    ]),
    ["GET /v1/§/places failed", `AIza${"a1_B-".repeat(7)}`],
  ])("hides all of an awkward secret in %s", (text, secret) => expectHidden({ message: text }, secret));

  it.each(["a1B", "+", "/"])("leaves base64 alone where a part of it, up to %s, looks like Google's key", (next) => {
    const blob = `Qk9+AIza${"a1Bc2".repeat(7)}${next}${"Zm9v".repeat(9)}`;
    expect(redacted({ plan: blob })).toEqual({ plan: blob });
  });

  it("quotes a password that had no quotes, so that the SQL still parses", () => {
    expect(redacted({ query: "CREATE USER a IDENTIFIED BY x1; CREATE USER b PASSWORD=y2 DISABLED=TRUE" })).toEqual({
      query: 'CREATE USER a IDENTIFIED BY "***"; CREATE USER b PASSWORD="***" DISABLED=TRUE',
    });
  });

  it("changes nothing else: not large numbers, escapes, order or repeated keys", () => {
    const around = (a, b) =>
      `{"2": 1.0, "1": 9007199254740993, "pass\\u0077ord": ${a}, "x": {"pwd": ${b}}, "x": "\\u00e9", "__proto__": 1e400}`;
    expect(redactEvent(around('"a"', "1234"))).toBe(around('"***"', '"***"'));
  });

  it.each(LINEAGE)("leaves %s", (query) => expect(redacted({ query })).toEqual({ query }));

  it.each(STATEMENTS)("leaves the lineage of %s", (statement) => {
    const edgesOf = (sql) => analyzeSql(sql, {}).edges.map(({ expression: _, ...edge }) => edge);
    const query = withSecret(statement);
    expect(edgesOf(redacted({ query }).query)).toEqual(edgesOf(query));
  });

  it("leaves columns, names, tags and prose that only speak of secrets", () => {
    const transformations = [{ type: "INDIRECT", description: "token = b.token" }];
    const event = {
      job: { namespace: "auth", name: "reset password: daily" },
      run: {
        facets: {
          errorMessage: {
            message:
              "InvalidCredentialsException: Access denied (using password: YES). Unexpected token: SELECT in a.token = b.token",
            stackTrace: "at com.shop.SecretManager.getPassword(SecretManager.java:42)",
          },
          airflow: { tasks: { get_token: { operator: "Bash" } } },
        },
      },
      outputs: [
        {
          namespace: "sqlserver://db:1433;user=etl@corp",
          name: "abfss://raw@shop.dfs.core.windows.net/secrets/token=eth/part-0",
          facets: {
            schema: {
              fields: [{ name: "password", type: "text", description: "The password: hashed. Bearer instruments too." }],
            },
            columnLineage: { fields: { password: { inputFields: [{ name: "secrets", field: "token", transformations }] } } },
            tags: { tags: [{ key: "secret", value: "top", field: "password" }] },
            dataQualityMetrics: { columnMetrics: { password: { nullCount: 3 } } },
          },
        },
      ],
    };
    expect(redacted(event)).toEqual(event);
  });

  it("leaves the demo's events as they are", () => {
    for (const text of demoEvents(Date.now()).map((event) => JSON.stringify(event))) expect(redactEvent(text)).toBe(text);
  });

  it.each([
    '{"run": {"env": [{"name": "DB_PASSWORD", "value": "§"}], "password": "§',
    "{'password': '§'}",
    "not JSON, postgres://etl:§@db",
    '"password=§"',
    `${"[".repeat(5000)}{"password": "§"}${"]".repeat(5000)}`,
  ])("hides the secrets in text that is no event (%#)", (text) => {
    expect(redactUnreadable(withSecret(text))).not.toContain(SECRET);
  });

  const PIECES = [
    ...[
      "password",
      "token",
      "=",
      ": ",
      " ",
      "'",
      "''",
      '"',
      "\\",
      "\\'",
      "$$",
      "--",
      "/*",
      "*/",
      "\n",
      ";",
      "(",
      ")",
      ",",
      "{",
      "}",
    ],
    ...["://", ":", "@", "/", "?", "&", "x1", "SELECT ", "SET ", "CREATE USER ", "IDENTIFIED BY ", "OPTIONS(", "Bearer ", "***"],
    ...["jdbc:", "%3D", "%26", "sqlcmd ", "-P", "decrypt(", "sqlplus a"],
  ];

  it("gives valid JSON, and changes nothing the second time", () => {
    const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 25, size: "max" }).map((pieces) => pieces.join(""));
    fc.assert(
      fc.property(
        fc.constantFrom("query", "message", "name", "namespace", "env", "description", "expression"),
        text,
        (key, value) => {
          const once = redacted({ [key]: value });
          expect(redacted(once)).toEqual(once);
        },
      ),
      { seed: 8, numRuns: 3000 },
    );
  });

  it.each(["Bearer A", "token 名", "password=a", "eyJa"])("gets through one very long word after %s", (start) => {
    expect(Object.keys(redacted({ query: start + start.at(-1).repeat(12_000_000) }))).toEqual(["query"]);
  });

  // At this length, a rule that took quadratic time would outlast the test.
  it.each([
    ...[
      "password=",
      "password='",
      'password=\\"',
      "password={",
      "password",
      "://a:",
      "a.",
      "--token",
      "'''a",
      "$a$ $b",
      "/*",
      "(",
      "\\",
    ],
    ...[
      "eyJ",
      "curl ",
      "mysql ",
      "jdbc:oracle:a:b/",
      "-----BEGIN PRIVATE KEY-----",
      "Bearer ",
      "SET a.token=b\n",
      " ",
      "password=)",
    ],
    ...[
      "jdbc:a;b=",
      "jdbc:a;b='c",
      "a://b?c={",
      "Server=a;",
      "pwd%3Da%26",
      "sqlcmd -P 'a",
      '-u "a',
      "decrypt((",
      "token:",
      "from a(",
      "Command '",
      "isql a ",
      "'a': '",
    ],
  ])("gets through half a megabyte of %j", (piece) => {
    const text = `@token ${piece.repeat(2 ** 19 / piece.length)}`;
    expect(Object.keys(redacted({ query: text, message: text, name: text, uri: text, env: text }))).toHaveLength(5);
  });
});
