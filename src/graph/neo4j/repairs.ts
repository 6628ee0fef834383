import { createRequire } from "node:module";
import type { Socket } from "node:net";

interface Channel {
  _conn: Socket;
  write(buffer: unknown): void;
}

/** The driver hands its socket 1,400 bytes at a time, which is a system call for each. This reaches into version 6.3, which is pinned. */
export function gatherSocketWrites(): void {
  const ofDriver = createRequire(createRequire(import.meta.url).resolve("neo4j-driver"));
  const channel: Channel = ofDriver("neo4j-driver-bolt-connection").channel.Channel.prototype;
  const write = channel.write;
  channel.write = function (this: Channel, buffer: unknown): void {
    const socket = this._conn;
    if (socket.writableCorked === 0) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    write.call(this, buffer);
  };
}

/** The driver writes out a stack trace for each statement, in case it fails. That is a tenth of what a small one costs. */
export function withoutStacks<Result>(send: () => Result): Result {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return send();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}
