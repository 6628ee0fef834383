import { type ReactNode, useState } from "react";
import { counted, hasPart } from "../../client/words";
import { Combobox } from "./combobox";

const MOST_SUGGESTED = 12;

interface ColumnPickerProps {
  label: string;
  columns: readonly { name: string; type: string | null }[];
  onChoose: (column: string) => void;
}

export function ColumnPicker({ label, columns, onChoose }: ColumnPickerProps): ReactNode {
  const [text, setText] = useState("");
  const wanted = text.trim();
  const rank = ({ name }: { name: string }): number => (wanted === "" || name === wanted ? 0 : name.length);
  const found = columns.filter(({ name }) => hasPart(name, wanted)).sort((a, b) => rank(a) - rank(b));
  const suggestions = found.slice(0, MOST_SUGGESTED).map(({ name, type }) => ({
    id: name,
    choose: () => onChoose(name),
    content: (
      <>
        <span className="grow ellipsis">{name}</span>
        <span className="muted small ellipsis">{type}</span>
      </>
    ),
  }));
  const rest = found.length - suggestions.length;
  const note = found.length === 0 ? "No such column." : rest > 0 ? `Type to narrow ${counted(rest, "more column")}.` : undefined;
  return <Combobox label={label} text={text} onText={setText} suggestions={suggestions} note={note} />;
}
