import { useMutation } from "@tanstack/react-query";
import { FileCheck } from "lucide-react";
import type { ReactNode } from "react";
import { sendChecked } from "../api/client";
import { download } from "../lib/download";
import { Notice } from "./states";

interface DownloadButtonProps {
  path: string;
  body?: object;
  /** Unless the server names the file. */
  fileName: string;
  label: string;
  title?: string;
}

async function save({ path, body, fileName }: DownloadButtonProps): Promise<void> {
  const response = await sendChecked(path, body);
  const named = /filename="([^"]+)"/.exec(response.headers.get("content-disposition") ?? "")?.[1];
  download(named ?? fileName, await response.blob());
}

/** For a file that the server signs. A plain link would not send the key. */
export function DownloadButton(props: DownloadButtonProps): ReactNode {
  const saving = useMutation({ mutationFn: () => save(props) });
  return (
    <>
      {saving.error && <Notice tone="bad">{saving.error.message}</Notice>}
      <button
        type="button"
        className="button primary"
        title={props.title}
        disabled={saving.isPending}
        onClick={() => saving.mutate()}
      >
        <FileCheck size={14} />
        {saving.isPending ? "Signing…" : props.label}
      </button>
    </>
  );
}
