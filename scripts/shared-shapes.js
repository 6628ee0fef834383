import { parseSync, Visitor } from "vite";

/**
 * V8 gives each object that `{ ...record, more }` makes a hidden class of its own. That takes thirty times as long, fills
 * the old generation, and slows all code that reads the object. It does so only where the spread comes first, so
 * this puts an empty one before it.
 */
export function withSharedShapes(code, file) {
  const starts = [];
  const ObjectExpression = ({ properties: [first, second] }) => {
    if (second && first.type === "SpreadElement") starts.push(first.start);
  };
  new Visitor({ ObjectExpression }).visit(parseSync(file, code).program);
  const parts = [0, ...starts.sort((a, b) => a - b)].map((start, index, all) => code.slice(start, all[index + 1]));
  // The bundler would drop the spread of a literal.
  return `${parts.join("...noFields, ")}\nvar noFields;`;
}

/** Only for our own source. */
export const sharedShapes = {
  name: "shared-shapes",
  transform: { filter: { id: { include: /\.ts$/, exclude: /node_modules/ }, code: /\{\s*\.\.\./ }, handler: withSharedShapes },
};
