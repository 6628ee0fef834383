import { type ReactNode, useState } from "react";
import { useChange, usePages } from "../../api/hooks";
import { ActionButton } from "../../components/action-button";
import { Code } from "../../components/code";
import { Dialog } from "../../components/dialog";
import { Disclosure } from "../../components/disclosure";
import { Time } from "../../components/links";
import { Paged } from "../../components/paging";
import { Notice } from "../../components/states";
import {
  DeadLettersDocument,
  type DeadLettersQuery,
  DiscardDeadLettersDocument,
  RetryDeadLettersDocument,
} from "../../generated/operations";

type Letter = DeadLettersQuery["deadLetters"]["nodes"][number];

const OUTCOMES = {
  FAILED: ["bad", "It failed again."],
  PENDING: ["info", "It is waiting for a worker."],
} as const;

export function DeadLetters(): ReactNode {
  const pages = usePages(DeadLettersDocument, {}, ({ deadLetters }) => deadLetters);
  const [recovered, setRecovered] = useState<string>();
  return (
    <>
      <p>
        Messages and log entries that could not be read. They block nothing, and are kept until they are retried or discarded.
      </p>
      <div role="status">
        {recovered && <Notice tone="info">Read this time, and no longer a dead letter: {recovered}</Notice>}
      </div>
      <div className="section">
        <Paged pages={pages} empty="There are no dead letters">
          {(letters) => (
            <ul className="list">
              {letters.map((letter) => (
                <DeadLetter key={letter.id} letter={letter} onRecovered={() => setRecovered(letter.id)} />
              ))}
            </ul>
          )}
        </Paged>
      </div>
    </>
  );
}

function DeadLetter({ letter, onRecovered }: { letter: Letter; onRecovered: () => void }): ReactNode {
  const { id, reason, at, entry, text } = letter;
  const retry = useChange(RetryDeadLettersDocument);
  const [discarding, setDiscarding] = useState(false);
  const outcome = retry.data?.retryDeadLetters[0]?.outcome;
  // A letter that recovers has left the list by then, so the page tells of it. A failure shows as `retry.error`.
  const tryAgain = async (): Promise<void> => {
    const answer = await retry.mutateAsync({ ids: [id] }).catch(() => undefined);
    if (answer?.retryDeadLetters[0]?.outcome === "RECOVERED") onRecovered();
  };
  return (
    <li className="stack close">
      <div className="row close">
        <div className="grow roomy">
          <strong>{reason}</strong>
          <p className="muted small">
            <Time value={at} /> · {entry === null ? "Never reached the log" : `Log entry ${entry}`} · {id}
          </p>
        </div>
        <div className="row close">
          <button type="button" className="button" disabled={retry.isPending} onClick={tryAgain}>
            Retry
          </button>
          <button type="button" className="button" onClick={() => setDiscarding(true)}>
            Discard
          </button>
        </div>
      </div>
      {outcome && outcome !== "RECOVERED" && <Notice tone={OUTCOMES[outcome][0]}>{OUTCOMES[outcome][1]}</Notice>}
      {retry.error && <Notice tone="bad">{retry.error.message}</Notice>}
      {text !== null && (
        <Disclosure id={id} summary="Its text, up to 10,000 characters">
          <Code text={text} />
        </Disclosure>
      )}
      {discarding && (
        <Dialog title="Discard this dead letter?" onClose={() => setDiscarding(false)}>
          <strong className="clamped">{reason}</strong>
          <p>
            {entry === null
              ? "The message never reached the log, so it will be gone for good."
              : "The entry itself stays in the log."}
          </p>
          <div className="row">
            <ActionButton operation={DiscardDeadLettersDocument} variables={{ ids: [id] }}>
              Discard it
            </ActionButton>
          </div>
        </Dialog>
      )}
    </li>
  );
}
