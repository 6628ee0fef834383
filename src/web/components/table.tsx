import type { ReactNode } from "react";

export interface TableColumn<Row> {
  title: string;
  cell: (row: Row) => ReactNode;
  /** `number` aligns right; both it and `tight` keep a cell on one line. */
  kind?: "number" | "tight";
}

interface TableProps<Row> {
  rows: readonly Row[];
  /** For rows with a dialog, which must stay with its row when new events move that. */
  idOf?: (row: Row) => string;
  /** False leaves a column out. */
  columns: readonly (TableColumn<Row> | false)[];
}

export function Table<Row>({ rows, idOf, columns: wanted }: TableProps<Row>): ReactNode {
  const columns = wanted.filter((column) => column !== false);
  return (
    <div className="table">
      <table>
        <thead>
          <tr>
            {columns.map(({ title, kind }) => (
              <th key={title} scope="col" className={kind}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={idOf?.(row) ?? index}>
              {columns.map(({ title, kind, cell }) => (
                <td key={title} className={kind} data-title={title}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
