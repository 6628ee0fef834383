import { ExternalLink } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useChange } from "../../../api/hooks";
import { Owners } from "../../../components/badges";
import { TierBadge } from "../../../components/kinds";
import { Facts, Section } from "../../../components/layout";
import { TermLinks } from "../../../components/links";
import { Notice } from "../../../components/states";
import { useTagging } from "../../../components/tags/tag-badges";
import { Tags } from "../../../components/tags/tags";
import { SetDescriptionDocument, SetOwnersDocument } from "../../../generated/operations";
import { someOf } from "../../../lib/format";
import { type AssetName, nameOf } from "../../../lib/names";
import { assetUrl, urlOf } from "../../../lib/urls";
import { Editable } from "./editable";
import type { Standing } from "./standing";

const REPLACES = "This takes the place of what events say, until it is undone.";

export function About({ dataset }: { dataset: Standing }): ReactNode {
  const { kind, url, description, owners, tier, terms, contracts } = dataset;
  const of = nameOf(dataset);
  const tagging = useTagging(of);
  const [setDescription, setOwners] = [useChange(SetDescriptionDocument), useChange(SetOwnersDocument)];
  const inForce = contracts.filter(({ status }) => status === "ACTIVE" || status === "DEPRECATED");
  const fromFiles = inForce.flatMap((contract) =>
    contract.owners.filter((owner) => owners.includes(owner)).map((owner) => ({ owner, path: contract.document.path })),
  );
  const inGit = [
    ...fromFiles.map(({ owner, path }) => `${owner} is an owner by ${path}.`),
    ...(tier || terms.length > 0
      ? [`${tier ? (terms.length > 0 ? "The tier and terms are" : "The tier is") : "The terms are"} from governance.yaml.`]
      : []),
  ];
  return (
    <Section title="About" padded>
      <Editable
        name="description"
        label="Description"
        text={description ?? ""}
        required
        note={REPLACES}
        change={setDescription}
        variablesOf={(text) => ({ of, description: text })}
      >
        <p className={description ? "lines" : "muted"}>{description ?? "It has no description."}</p>
      </Editable>
      <Facts
        facts={[
          [
            "Owners",
            <Editable
              key="owners"
              name="owners"
              label="Owners, one on each line"
              text={owners.filter((owner) => !fromFiles.some((one) => one.owner === owner)).join("\n")}
              note={fromFiles.length > 0 ? `${REPLACES} A contract's owners stay.` : REPLACES}
              change={setOwners}
              variablesOf={(text) => ({ of, owners: text.split("\n").filter((line) => line.trim()) })}
            >
              <Owners owners={owners} />
            </Editable>,
          ],
          ["Tags", <Tags key="tags" asset={of} tagging={tagging.of(null)} />],
          [
            "In columns",
            tagging.columnKeys.length > 0 && <Link href={assetUrl(of, "details")}>{someOf(tagging.columnKeys, 5)}</Link>,
          ],
          ["Tier", tier && <TierBadge tier={tier} />],
          ["Terms", terms.length > 0 && <TermLinks terms={terms} />],
        ]}
      />
      {tagging.error && <Notice tone="bad">The tags could not be loaded. {tagging.error.message}</Notice>}
      {inGit.length > 0 && <p className="muted small">{inGit.join(" ")} What comes from a file is changed in git.</p>}
      {url && (
        <a className="button" href={url} target="_blank" rel="noreferrer">
          <ExternalLink size={14} />
          Open it in its own tool
        </a>
      )}
      {kind === "DATASET" && <AccessLinks asset={of} />}
    </Section>
  );
}

export function AboutColumn({ dataset, column }: { dataset: Standing; column: string }): ReactNode {
  const asset = { ...nameOf(dataset), column };
  const tagging = useTagging(asset);
  const found = dataset.columns?.find(({ name }) => name === column);
  if (!found) return <Notice tone="warn">It has no known column named {column}.</Notice>;
  return (
    <Section title={`The column ${column}`} padded>
      {found.description && <p className="lines">{found.description}</p>}
      <Facts
        facts={[
          ["Type", found.type && <code>{found.type}</code>],
          ["Tags", <Tags key="tags" asset={asset} tagging={tagging.of(column)} />],
          ["Terms", found.terms.length > 0 && <TermLinks terms={found.terms} />],
        ]}
      />
      {dataset.kind === "DATASET" && <AccessLinks asset={asset} />}
    </Section>
  );
}

function AccessLinks({ asset }: { asset: AssetName }): ReactNode {
  const it = asset.column ?? "it";
  return (
    <div className="row close">
      <Link className="button" href={urlOf("/governance/policy", { ...asset })}>
        <span className="ellipsis">Who can see {it}</span>
      </Link>
      <Link className="button" href={urlOf("/requests/new", { ...asset })}>
        <span className="ellipsis">Ask for {asset.column ?? "access"}</span>
      </Link>
    </div>
  );
}
