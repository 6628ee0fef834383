import { BookOpen, Columns3, Play, Workflow } from "lucide-react";
import type { ReactNode } from "react";
import type { HitFragment } from "../generated/operations";
import { sentenceCase } from "../lib/format";
import { assetUrl, jobUrl, runUrl } from "../lib/urls";
import { KIND_ICONS } from "./kinds";
import { AssetLabel, Wrapped } from "./links";

const ICONS = { ...KIND_ICONS, COLUMN: Columns3, JOB: Workflow, RUN: Play };

export function hitUrl({ asset, job, run }: HitFragment): string {
  if (run) return runUrl(run.id);
  return asset ? assetUrl(asset) : job ? jobUrl(job) : "/";
}

export function SearchHit({ hit }: { hit: HitFragment }): ReactNode {
  const { asset, job } = hit;
  const kind = asset && hit.kind === "DATASET" ? asset.dataset.kind : hit.kind;
  const Icon = ICONS[kind];
  return (
    <span className="hit">
      <Icon size={15} />
      <strong>{asset ? <AssetLabel asset={asset} /> : job && <Wrapped>{job.name}</Wrapped>}</strong>{" "}
      <span className="namespace">
        {sentenceCase(kind)} in {(asset ?? job)?.namespace}
      </span>
    </span>
  );
}

export function TermHit({ name }: { name: string }): ReactNode {
  return (
    <span className="hit">
      <BookOpen size={15} />
      <strong>{name}</strong> <span className="namespace">Term in the glossary</span>
    </span>
  );
}
