import {
  type DocumentNode,
  defaultFieldResolver,
  type ExecutionArgs,
  type ExecutionResult,
  execute,
  type FieldNode,
  type GraphQLField,
  type GraphQLFieldResolver,
  type GraphQLSchema,
  getArgumentValues,
  getNullableType,
  getOperationAST,
  getVariableValues,
  isLeafType,
  isListType,
  isObjectType,
  Kind,
  type OperationDefinitionNode,
} from "graphql";
import { type CompiledQuery, compileQuery, isCompiledQuery } from "graphql-jit";
import { LRUCache } from "lru-cache";
import type { Context } from "../features/context.js";
import type { Allowance } from "../graph/read/allowance.js";
import { QueryError } from "../graph/read/errors.js";
import { attached } from "../model/attached.js";
import { withDisclosureRules } from "./disclosure.js";
import { fieldsIn, limitError } from "./query-size.js";
import { buildSchema } from "./schema.js";
import { WrittenLists } from "./written-lists.js";

type Resolver = GraphQLFieldResolver<unknown, Context>;

/** A longer query takes more time to compile than it saves. */
const MOST_COMPILED_FIELDS = 500;
const LONGEST_COMPILED_QUERY = 50_000;
const COMPILED_FIELDS_KEPT = 10_000;
/** Compiled code would take `__proto__` for what it means in JavaScript, and does not see the variables of directives. */
const LEFT_TO_THE_INTERPRETER = /__(?:proto__|schema|type\b)|@[\s,]*(?:skip|include|#)/;
/** How much of an answer's text counts as one field of --max-query-cost. */
const CHARACTERS_PER_FIELD = 40;

/** These never hold a promise, and a large answer has one for each node or edge. A resolver would cost more than all else in them. */
const PLAIN_FIELDS = new Set(["LineageNode.asset", "Edge.from", "Edge.to", "ImpactedAsset.asset"]);

const writtenLists = attached<Allowance, WrittenLists>();

/** Runs operations within an allowance. They are compiled, which makes a large answer several times faster. */
export class Executor {
  readonly schema = guardedSchema();
  readonly #forCompiling = withoutArguments(guardedSchema());
  readonly #compiled = new LRUCache<OperationDefinitionNode, { query?: CompiledQuery }>({ maxSize: COMPILED_FIELDS_KEPT });
  readonly #mostCharacters: number;

  constructor(maxQueryCost: number) {
    this.#mostCharacters = maxQueryCost * CHARACTERS_PER_FIELD;
  }

  async run(args: ExecutionArgs, allowance: Allowance): Promise<ExecutionResult> {
    const written = writtenLists.set(allowance, new WrittenLists());
    const result = await allowance.watch(() => this.#runCompiled(args) ?? execute(args));
    if (result instanceof QueryError) return { data: null, errors: [limitError(result.message)] };
    if (charactersIn(result.data) + written.characters <= this.#mostCharacters) return written.placedIn(result);
    const why = `The answer would hold more than ${this.#mostCharacters} characters, the limit that --max-query-cost sets.`;
    return { data: null, errors: [limitError(`${why} Ask for less at once.`)] };
  }

  /** Whatever is wrong with a request is left to the interpreter, which words it as clients expect. */
  #runCompiled({
    document,
    operationName,
    variableValues,
    contextValue,
  }: ExecutionArgs): ReturnType<CompiledQuery["query"]> | undefined {
    const operation = getOperationAST(document, operationName);
    const text = document.loc?.source.body ?? "";
    if (!operation || fieldsIn(document) > MOST_COMPILED_FIELDS || text.length > LONGEST_COMPILED_QUERY) return undefined;
    const { coerced } = getVariableValues(this.schema, operation.variableDefinitions ?? [], variableValues ?? {}, {
      maxErrors: 1,
    });
    if (!coerced || LEFT_TO_THE_INTERPRETER.test(text)) return undefined;
    let compiled = this.#compiled.get(operation);
    if (!compiled) {
      compiled = { query: this.#compile(document, operation) };
      this.#compiled.set(operation, compiled, { size: fieldsIn(document) + Math.ceil(text.length / 100) });
    }
    return compiled.query?.query(coerced, contextValue, {});
  }

  #compile(document: DocumentNode, operation: OperationDefinitionNode): CompiledQuery | undefined {
    const fragments = document.definitions.filter(({ kind }) => kind === Kind.FRAGMENT_DEFINITION);
    const definitions = [{ ...operation, variableDefinitions: [] }, ...fragments];
    const query = compileQuery(this.#forCompiling, { ...document, definitions });
    return isCompiledQuery(query) ? query : undefined;
  }
}

function guardedSchema(): GraphQLSchema {
  const schema = withMeteredLists(withDisclosureRules(buildSchema()));
  for (const field of Object.values<GraphQLField<unknown, Context>>(schema.getQueryType()?.getFields() ?? {})) {
    const resolve = field.resolve ?? defaultFieldResolver;
    field.resolve = (source, args, context, info) => context.allowance.question(() => resolve(source, args, context, info));
  }
  return schema;
}

function fieldsOf(schema: GraphQLSchema, except?: ReadonlySet<string>): GraphQLField<unknown, Context>[] {
  return Object.values(schema.getTypeMap())
    .filter(isObjectType)
    .filter(({ name }) => !name.startsWith("__"))
    .flatMap((type) => Object.values(type.getFields()).filter(({ name }) => !except?.has(`${type.name}.${name}`)));
}

/** Gives every field but a single leaf a resolver, since compiled code waits for a promise only from one. */
function withMeteredLists(schema: GraphQLSchema): GraphQLSchema {
  for (const field of fieldsOf(schema, PLAIN_FIELDS)) {
    const type = getNullableType(field.type);
    if (isLeafType(type)) continue;
    field.resolve ??= defaultFieldResolver;
    if (isListType(type)) field.resolve = metered(field.resolve);
  }
  return schema;
}

/**
 * graphql-jit's own reading of variables misses the defaults inside input objects. So it is shown no arguments,
 * and the reference implementation reads them, from variables that come as the root value.
 */
function withoutArguments(schema: GraphQLSchema): GraphQLSchema {
  for (const field of fieldsOf(schema).filter(({ args }) => args.length > 0)) {
    const declared = { ...field, resolve: undefined, subscribe: undefined };
    const resolve = field.resolve ?? defaultFieldResolver;
    field.args = [];
    field.resolve = (source, _args, context, info) => {
      const args = getArgumentValues(declared, info.fieldNodes[0] as FieldNode, info.rootValue as Record<string, unknown>);
      return resolve(source, args, context, info);
    };
  }
  return schema;
}

/** An answer grows only through its lists. Each is paid for before its items are resolved. */
function metered(resolve: Resolver): Resolver {
  return (source, args, context, info) => {
    const pay = (list: unknown): unknown => {
      if (list === null || list === undefined) return list;
      const items = Array.isArray(list) ? list : [...(list as Iterable<unknown>)];
      if (items.length === 0) return items;
      context.allowance.spend(items.length * info.fieldNodes.reduce((sum, node) => sum + (fieldsIn(node) || 1), 0));
      return context.allowance.step(() => (writtenLists.get(context.allowance)?.take(items, info) ? [] : items));
    };
    const list = resolve(source, args, context, info);
    return list instanceof Promise ? list.then(pay) : pay(list);
  };
}

/** A long text that is given many times takes no memory until the answer is written out. Aliases can be long too. */
function charactersIn(value: unknown): number {
  if (typeof value === "string") return value.length;
  if (typeof value !== "object" || value === null) return 0;
  let sum = 0;
  if (Array.isArray(value)) for (const item of value) sum += charactersIn(item);
  else for (const key in value) sum += key.length + charactersIn((value as Record<string, unknown>)[key]);
  return sum;
}
