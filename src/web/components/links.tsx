import { ChevronRight } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { Link } from "wouter";
import { isUnnamed } from "../../client/stand-ins";
import { formatAgo, formatTime, isStandIn } from "../lib/format";
import {
  type AssetName,
  fullLabel,
  jobLabel,
  type Name,
  OUTSIDE_ACCESS,
  shortLabel,
  splitName,
  UNNAMED_STEP,
} from "../lib/names";
import { assetUrl, type DatasetTab, jobUrl, type Params, runUrl, termUrl } from "../lib/urls";
import { useMinute } from "../lib/use-minute";
import { useNamesakes } from "./together";

/** A name that needs two lines breaks between its parts. */
export function Wrapped({ children }: { children: string }): ReactNode {
  return children.split(/(?<=[./:])(?!\/)/).map((part, index) => (
    <Fragment key={index}>
      {part}
      <wbr />
    </Fragment>
  ));
}

/** The part that tells one asset from another stands out from its database and schema. */
export function AssetLabel({ asset }: { asset: AssetName }): ReactNode {
  if (isUnnamed(asset)) return UNNAMED_STEP;
  return (
    <>
      <span className="prefix">
        <Wrapped>{splitName(asset.name).prefix}</Wrapped>
      </span>
      <Wrapped>{shortLabel(asset)}</Wrapped>
    </>
  );
}

interface AssetLinkProps {
  asset: AssetName;
  tab?: DatasetTab;
  params?: Params;
  short?: boolean;
  /** Its namespace is below it in any case, for a list that people act on or that comes in pages. */
  placed?: boolean;
}

function Unnamed({ children }: { children: ReactNode }): ReactNode {
  return (
    <em className="muted" title={OUTSIDE_ACCESS}>
      {children}
    </em>
  );
}

function Namespace({ of, placed, isNeeded }: { of: Name; placed?: boolean; isNeeded: boolean }): ReactNode {
  if (placed) return <span className="namespace own-line"> {of.namespace}</span>;
  return isNeeded && <span className="namespace"> in {of.namespace}</span>;
}

export function AssetLink({ asset, tab, params, short, placed }: AssetLinkProps): ReactNode {
  const { datasets } = useNamesakes();
  if (isUnnamed(asset)) return <Unnamed>{UNNAMED_STEP}</Unnamed>;
  return (
    <span>
      <Link className="name" href={assetUrl(asset, tab, params)} title={`${fullLabel(asset)} in ${asset.namespace}`}>
        {short ? datasets.briefName(asset) : <AssetLabel asset={asset} />}
      </Link>
      <Namespace of={asset} placed={placed} isNeeded={datasets.needsNamespace(asset)} />
    </span>
  );
}

export function JobLink({ job, placed }: { job: Name; placed?: boolean }): ReactNode {
  const { jobs } = useNamesakes();
  if (isUnnamed(job)) return <Unnamed>{jobLabel(job)}</Unnamed>;
  return (
    <span>
      <Link className="name" href={jobUrl(job)} title={`${job.name} in ${job.namespace}`}>
        <Wrapped>{job.name}</Wrapped>
      </Link>
      <Namespace of={job} placed={placed} isNeeded={jobs.needsNamespace(job)} />
    </span>
  );
}

export function RunLink({ run }: { run: { id: string; startedAt: string | null } }): ReactNode {
  if (isStandIn(run.id)) return <Unnamed>{run.startedAt ? formatTime(run.startedAt) : "Unnamed run"}</Unnamed>;
  return (
    <Link className="name" href={runUrl(run.id)} title={`Run ${run.id}`}>
      {run.startedAt ? formatTime(run.startedAt) : run.id}
    </Link>
  );
}

export function TermLinks({ terms }: { terms: readonly { name: string }[] }): ReactNode {
  return (
    <span className="row close">
      {terms.map(({ name }) => (
        <Link key={name} className="badge info" href={termUrl(name)}>
          {name}
        </Link>
      ))}
    </span>
  );
}

export function Time({ value, ago }: { value: string; ago?: boolean }): ReactNode {
  return (
    <time dateTime={value} title={value}>
      {ago ? <Ago value={value} /> : formatTime(value)}
    </time>
  );
}

function Ago({ value }: { value: string }): ReactNode {
  useMinute();
  return formatAgo(value);
}

const LONGEST_PATH = 6;

/** A long path keeps both its ends. */
export function AssetPath({ path }: { path: readonly AssetName[] }): ReactNode {
  const skipped = path.length - LONGEST_PATH;
  const steps = skipped > 1 ? [...path.slice(0, LONGEST_PATH / 2), undefined, ...path.slice(-LONGEST_PATH / 2)] : path;
  return (
    <span className="path">
      {steps.map((asset, index) => (
        <Fragment key={index}>
          {index > 0 && <ChevronRight size={12} />}
          {asset ? <AssetLink asset={asset} short /> : `${skipped} more`}
        </Fragment>
      ))}
    </span>
  );
}
