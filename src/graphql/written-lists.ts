import { randomUUID } from "node:crypto";
import {
  type ExecutionResult,
  type FieldNode,
  type GraphQLLeafType,
  type GraphQLOutputType,
  type GraphQLResolveInfo,
  getNullableType,
  isLeafType,
  isListType,
  isNonNullType,
  isObjectType,
  Kind,
  responsePathAsArray,
} from "graphql";

/**
 * A long list mostly repeats a few values, such as the names of a dataset for each of its columns. Where no resolver is needed for
 * what is asked of its items, its JSON is put together from pieces that are each made once, and no result objects are made.
 */

/** A leaf of an item. In `{ depth asset { name } }`, the second is `name` within `asset`, after `,"asset":{"name":`. */
interface Leaf {
  within: string[];
  name: string;
  type: GraphQLLeafType;
  isNullable: boolean;
  before: string;
  /** Only the last has any: the end of its item, and a comma. */
  after: string;
  /** By value: all from `before` to `after`. */
  pieces: Map<unknown, string>;
}

interface Layout {
  leaves: Leaf[];
  /** What is to follow the last so far. */
  end: string;
}

type Item = Record<string, unknown>;

const SHORTEST_LIST = 100;
/** Beyond this, lists are left to the executor, which measures an answer before it makes its text. */
const MOST_CHARACTERS = 2 ** 25;

/** The lists of one answer that are text already. */
export class WrittenLists {
  characters = 0;
  readonly #lists: { path: (string | number)[]; text: string }[] = [];

  /** True if it has taken the list, for which the executor must then be given an empty one. */
  take(items: readonly unknown[], { returnType, fieldNodes, path }: GraphQLResolveInfo): boolean {
    const [type, layout]: [GraphQLOutputType, Layout] = [getNullableType(returnType), { leaves: [], end: "" }];
    if (items.length < SHORTEST_LIST || !isListType(type) || !addObject(layout, type.ofType, fieldNodes, [])) return false;
    const text = textOf(items as Item[], layout, MOST_CHARACTERS - this.characters);
    if (text === undefined) return false;
    this.characters += text.length;
    this.#lists.push({ path: responsePathAsArray(path), text });
    return true;
  }

  /** The result with a mark in place of each, and the `stringify` that Yoga then writes it with. */
  placedIn(result: ExecutionResult): ExecutionResult & { stringify?(result: ExecutionResult): string } {
    const lists = this.#lists.splice(0);
    if (lists.length === 0) return result;
    const mark = randomUUID();
    for (const [index, { path }] of lists.entries()) {
      // An error may have made a parent null.
      const parent = path.slice(0, -1).reduce<unknown>((value, key) => (value as Item | null)?.[key], result.data);
      if (parent) (parent as Item)[path.at(-1) as string] = `${mark}${index}`;
    }
    const stringify = (whole: ExecutionResult): string =>
      JSON.stringify(whole)
        .split(new RegExp(`"${mark}(\\d+)"`))
        .reduce((text, part, at) => text + (at % 2 === 0 ? part : lists[Number(part)]?.text));
    return { ...result, stringify };
  }
}

/** False unless all that is asked of it is plain fields, each once, and none has a resolver. */
function addObject(layout: Layout, declared: GraphQLOutputType, nodes: readonly FieldNode[], within: string[]): boolean {
  const type = getNullableType(declared);
  if (!isObjectType(type)) return false;
  const keys = new Set<string>();
  for (const node of nodes.flatMap(({ selectionSet }) => selectionSet?.selections ?? [])) {
    if (node.kind !== Kind.FIELD || node.directives?.length) return false;
    const [name, key] = [node.name.value, (node.alias ?? node.name).value];
    const field = type.getFields()[name];
    if (!field || field.resolve || keys.has(key)) return false;
    layout.end += `${keys.size > 0 ? "," : "{"}"${key}":`;
    keys.add(key);
    const own = getNullableType(field.type);
    if (isLeafType(own)) {
      layout.leaves.push({
        within,
        name,
        type: own,
        isNullable: !isNonNullType(field.type),
        before: layout.end,
        after: "",
        pieces: new Map(),
      });
      layout.end = "";
    } else if (!addObject(layout, own, [node], [...within, name])) return false;
  }
  layout.end += "}";
  return true;
}

/** Nothing if an item is not as its type says, or is yet to come. The executor then waits for it, or words the error. */
function textOf(items: readonly Item[], { leaves, end }: Layout, room: number): string | undefined {
  (leaves.at(-1) as Leaf).after = `${end},`;
  const width = leaves.length;
  const pieces = new Array<string>(items.length * width);
  let length = 0;
  // A leaf at a time, since most have the value that they had in the item before.
  for (const [position, leaf] of leaves.entries()) {
    const [inner, ...deeper] = leaf.within;
    let [last, piece]: [unknown, string | undefined] = [pieces, undefined];
    for (let at = 0; at < items.length; at++) {
      let owner = (inner === undefined ? items[at] : items[at]?.[inner]) as Item | undefined;
      for (let depth = 0; depth < deeper.length; depth++) owner = owner?.[deeper[depth] as string] as Item | undefined;
      if (!owner || owner instanceof Promise) return undefined;
      const value = owner[leaf.name];
      if (value !== last) piece = leaf.pieces.get(value) ?? newPiece(leaf, value);
      if (piece === undefined || length > room) return undefined;
      last = value;
      pieces[at * width + position] = piece;
      length += piece.length;
    }
  }
  pieces.push((pieces.pop() as string).slice(0, -1));
  return `[${pieces.join("")}]`;
}

function newPiece({ type, isNullable, before, after, pieces }: Leaf, value: unknown): string | undefined {
  const isNull = value === null || value === undefined;
  if (isNull ? !isNullable : typeof value === "object" || typeof value === "function") return undefined;
  try {
    // Joined, it is one run of characters, which is quicker to copy than two parts.
    const piece = [before, isNull ? "null" : JSON.stringify(type.serialize(value)), after].join("");
    pieces.set(value, piece);
    return piece;
  } catch {
    return undefined;
  }
}
