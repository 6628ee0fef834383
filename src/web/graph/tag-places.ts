import { isUnnamed } from "../../client/stand-ins";
import type { LabelFragment } from "../generated/operations";
import { type AssetName, nameOf } from "../lib/names";
import type { Picture } from "./cards";

export interface TagPlace {
  asset: AssetName;
  /** Its values of the key. */
  tags: LabelFragment[];
  masked: boolean;
  /** The places one hop up from which it came. */
  from: AssetName[];
}

/** Where in the picture a tag is or arrives. */
export function tagPlacesIn({ nodes }: Picture, key: string): TagPlace[] {
  return nodes
    .filter(({ dataset }) => !isUnnamed(dataset))
    .flatMap(({ dataset }) =>
      [{ name: null, tags: dataset.tags }, ...dataset.columns].flatMap(({ name: column, tags: all = [] }) => {
        const tags = all.filter((tag) => tag.key.toLowerCase() === key.toLowerCase());
        const from = tags.flatMap(({ path }) => path.at(-2) ?? []);
        return tags.length > 0
          ? { asset: { ...nameOf(dataset), column }, tags, masked: tags.every(({ masked }) => masked), from }
          : [];
      }),
    );
}
