import type { Name } from "./names.js";
import { otherBrokers } from "./namespaces.js";
import { ignoresCase, normalNamespace } from "./naming.js";

const SERVER = /^[a-z][\w+.-]*:\/\/[^/*]*(?=\/)/i;

/** `*` matches any text. Each piece is taken at its first place, so no pattern makes it backtrack. */
export function wildcardTest(pattern: string): (text: string) => boolean {
  const [start = "", ...pieces] = pattern.split("*");
  const end = pieces.pop();
  return (text) => {
    if (end === undefined) return text === start;
    if (!text.startsWith(start)) return false;
    let at = start.length;
    for (const piece of pieces) {
      const found = text.indexOf(piece, at);
      if (found < 0) return false;
      at = found + piece.length;
    }
    return text.length - end.length >= at && text.endsWith(end);
  };
}

/** A pattern is `NAMESPACE/NAME`. One with no slash is a name in any namespace. */
export function matchesJob(patterns: readonly string[], { namespace, name }: Name): boolean {
  return patterns.some((pattern) => wildcardTest(pattern)(pattern.includes("/") ? `${namespace}/${name}` : name));
}

/** Of a list of brokers, only the one that it is known by counts. Any other could be added just to fit a pattern. */
function spellingsOf(namespace: string): string[] {
  const normal = normalNamespace(namespace);
  if (otherBrokers(namespace).length === 0) return [namespace, normal];
  const brokers = namespace.split(/[,;] */).map((broker, index) => (index > 0 ? `kafka://${broker}` : broker));
  return [...brokers.filter((broker) => normalNamespace(broker) === normal), normal];
}

/** As for jobs, but a server's address may be in any of its spellings, and case counts only where the platform minds it. */
export function matchesDataset(patterns: readonly string[], dataset: Name): boolean {
  const fold = ignoresCase(dataset) ? (text: string): string => text.toLowerCase() : (text: string): string => text;
  const folded = patterns.flatMap((pattern) => [pattern, pattern.replace(SERVER, normalNamespace)]).map(fold);
  // A limit on what a folder holds, as `clicks/*`, covers the folder, which is the dataset.
  const names = [dataset.name, dataset.name.replace(/^\/+/, "")].flatMap((name) => [name, `${name}/`]);
  return spellingsOf(dataset.namespace).some((namespace) =>
    names.some((name) => matchesJob(folded, { namespace: fold(namespace), name: fold(name) })),
  );
}
