import { type ReactNode, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { counted } from "../../client/words";
import { Combobox, type Suggestion } from "../components/combobox";
import { hitUrl, TermHit } from "../components/search-hit";
import { useSuggestions } from "../components/search-picker";
import { termUrl, urlOf } from "../lib/urls";
import { useSlashKey } from "../lib/use-slash-key";

const MOST_TERMS = 2;

export function SearchBox(): ReactNode {
  const input = useSlashKey();
  const [text, setText] = useState("");
  const { suggestions, note, found, stale } = useSuggestions(text, (hit) => navigate(hitUrl(hit)));

  const { total = 0, completeness } = found ?? {};
  const isCounted = !completeness?.truncated && !completeness?.leftOut.length;
  const terms = (found?.terms ?? [])
    .slice(0, MOST_TERMS)
    .map(({ name }) => ({ id: termUrl(name), content: <TermHit name={name} />, choose: () => navigate(termUrl(name)) }));
  const hasMore = total > suggestions.length || !isCounted || terms.length < (found?.terms.length ?? 0);
  const all: Suggestion = {
    id: "all",
    content: <span className="link">See all {isCounted ? counted(total, "result") : "results"}</span>,
    choose: () => navigate(urlOf("/search", { text })),
  };
  return (
    <search>
      <Combobox
        ref={input}
        label="Search datasets, columns and jobs"
        shortcut="/"
        text={text}
        onText={setText}
        suggestions={[...suggestions, ...terms, ...(hasMore ? [all] : [])]}
        // Someone who types faster than the answers come must not land on a hit for half a word.
        onEnter={stale ? all : undefined}
        note={terms.length > 0 ? undefined : note}
      />
    </search>
  );
}
