import type { Manifest, Node } from "./manifest.js";

/**
 * Gives a model's settings that name no macro, as in `materialized: tabel`. dbt compiles such a model, and cannot build it.
 * Nothing is refused by a manifest that leaves out dbt's own macros. Everything here is pure.
 */
export function unknownSettingsOf({ macros, metadata }: Manifest): (node: Node) => string[] {
  const all = [...macros].map(([id, { macro_sql: sql }]) => {
    const [, owner = "", name = ""] = id.split(".");
    return { owner, name, sql };
  });
  const names = new Set(all.map(({ name }) => name));
  // An adapter also has the materializations of one that it builds on, whose macros are in a package such as `dbt_postgres`.
  const packaged = all.flatMap(({ owner }) => (owner.startsWith("dbt_") ? owner.slice("dbt_".length) : []));
  const adapters = [...new Set(["default", metadata.adapter_type ?? "default", ...packaged])];
  const macrosFor = (kind: string): string[] => adapters.map((adapter) => `materialization_${kind}_${adapter}`);
  const incremental = new Set(macrosFor("incremental"));
  // Some adapters, and some projects, choose among strategies in their own way.
  const areStrategiesMacros = all.every(({ name, sql }) => !incremental.has(name) || sql?.includes("incremental_strategy_macro"));

  return ({ resource_type: kind, config }) => {
    const [materialized, strategy] = [config?.materialized, config?.incremental_strategy];
    if (!materialized || !macros.has("macro.dbt.materialization_view_default")) return [];
    if (kind === "snapshot" && config?.strategy && !names.has(`snapshot_${config.strategy.split(".").at(-1)}_strategy`))
      return [`strategy: ${config.strategy}`];
    if (kind !== "model") return [];
    if (!macrosFor(materialized).some((name) => names.has(name))) return [`materialized: ${materialized}`];
    if (materialized !== "incremental" || !strategy || !areStrategiesMacros) return [];
    return names.has(`get_incremental_${strategy.replaceAll("+", "_")}_sql`) ? [] : [`incremental_strategy: ${strategy}`];
  };
}
