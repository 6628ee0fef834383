import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { EachBatchPayload, KafkaMessage } from "kafkajs";
import { messageOf } from "../../../graph/store/adapter-support.js";
import { retryDelayMs, splitIntoBatches } from "../batches.js";
import type { BufferedMessage, Consumer } from "../buffer.js";
import { Gatherer } from "../gatherer.js";
import { Client, describeFailure } from "./client.js";
import { limitBatches } from "./codecs.js";
import { ADMITTED_HEADER, type KafkaOptions, REFUSED_HEADER, topicsOf } from "./options.js";

const HEARTBEAT_MS = 1000;
const SILENT_MS = 10_000;
const LEAVE_MS = 3000;
/** While events flood in, a pause before the next fetch lets more of them share its requests and its commit. */
const FLOOD = { least: 10, enough: 600, pauseMs: 200 };

const SETTINGS = {
  // How long a dead worker's partitions stand still.
  sessionTimeout: 15_000,
  heartbeatInterval: HEARTBEAT_MS / 2,
  maxWaitTimeInMs: 500,
  // These count compressed bytes. A larger batch still arrives whole.
  maxBytes: 2 ** 21,
  maxBytesPerPartition: 2 ** 19,
  metadataMaxAge: 30_000,
  allowAutoTopicCreation: false,
  retry: { retries: 4, initialRetryTime: 100, maxRetryTime: 1000, restartOnFailure: async (): Promise<boolean> => false },
};

const sizeOf = ({ value }: KafkaMessage): number => value?.length ?? 0;

/** A member of the consumer group. After any failure of Kafka it starts again with a new client. */
export class KafkaConsumer implements Consumer {
  private readonly batches: Gatherer<BufferedMessage>;
  private readonly stopping = new AbortController();
  private readonly finished: Promise<void>;
  private kafkaProblem: string | undefined = "The worker is joining its Kafka consumer group.";
  private handlerProblem: string | undefined;
  private failures = 0;
  private heardAt = 0;

  constructor(
    private readonly options: KafkaOptions,
    private readonly ensureTopics: () => Promise<unknown>,
    handle: (batch: BufferedMessage[]) => Promise<void>,
  ) {
    limitBatches(options.maxEventBytes);
    this.batches = new Gatherer(async (batch) => {
      await handle(batch);
      if (batch.length >= FLOOD.least && batch.length < FLOOD.enough) await this.pause(FLOOD.pauseMs);
    });
    // Each partition may be pausing.
    setMaxListeners(0, this.stopping.signal);
    this.finished = this.run();
  }

  problem(): string | undefined {
    // kafkajs takes over a minute to give up on a frozen broker.
    const silence = `No heartbeat of this worker has been accepted for ${SILENT_MS / 1000} seconds.`;
    const isSilent = performance.now() - this.heardAt > SILENT_MS;
    return this.kafkaProblem ?? (isSilent ? describeFailure(this.options, silence) : this.handlerProblem);
  }

  stop(): Promise<void> {
    this.stopping.abort();
    this.batches.cancelWaiting(new Error("The worker is stopping."));
    return this.finished;
  }

  private async run(): Promise<void> {
    while (!this.stopping.signal.aborted) {
      try {
        await this.beMember();
      } catch (error) {
        this.kafkaProblem = describeFailure(this.options, error);
        if (this.failures === 0) this.options.log?.("warn", `The worker cannot consume. ${this.kafkaProblem}`);
        await this.pause(retryDelayMs(2 + this.failures++));
      }
    }
  }

  /** Resolves after a stop, and rejects when Kafka fails. */
  private async beMember(): Promise<void> {
    const client = new Client(this.options);
    const consumer = client.kafka.consumer({ ...SETTINGS, groupId: this.options.group });
    const join = async (): Promise<void> => {
      await this.ensureTopics();
      await consumer.connect();
      await consumer.subscribe({ topics: topicsOf(this.options), fromBeginning: true });
      await consumer.run({
        eachBatchAutoResolve: false,
        // Also commits past a transaction's closing marker, which would otherwise count as pending for ever.
        autoCommitThreshold: 1,
        // Partitions wait together, so that their messages share a batch and a commit of the store.
        partitionsConsumedConcurrently: 64,
        eachBatch: (payload) => this.deliver(payload),
      });
    };
    consumer.on(consumer.events.GROUP_JOIN, () => {
      if (this.failures > 0) this.options.log?.("info", "The worker consumes from Kafka again.");
      this.failures = 0;
      this.kafkaProblem = undefined;
      this.heardAt = performance.now();
    });
    consumer.on(consumer.events.HEARTBEAT, () => {
      this.heardAt = performance.now();
    });
    const ended = new AbortController();
    try {
      await new Promise((stopped, failed) => {
        this.stopping.signal.addEventListener("abort", stopped, { signal: ended.signal });
        consumer.on(consumer.events.CRASH, ({ payload }) => failed(payload.error));
        join().catch(failed);
      });
    } finally {
      ended.abort();
      await this.batches.idle();
      // Leaving commits the last offsets, and hands the partitions over without waiting for the session to time out.
      await Promise.race([consumer.disconnect().catch(() => {}), sleep(LEAVE_MS, undefined, { ref: false })]);
      client.discard();
    }
  }

  /** kafkajs commits the resolved offsets when this ends, and fetches the rest again. */
  private async deliver({ batch, heartbeat, resolveOffset }: EachBatchPayload): Promise<void> {
    let interruption: unknown;
    const pulse = setInterval(() => {
      heartbeat().catch((error) => {
        interruption ??= error;
      });
    }, HEARTBEAT_MS);
    try {
      for (const chunk of splitIntoBatches(batch.messages, sizeOf)) {
        for (let failures = 0; ; failures++) {
          if (interruption) throw interruption;
          // Not at once: until kafkajs has stopped too, it fetches the same messages again.
          if (this.stopping.signal.aborted) return await sleep(10);
          if (await this.tryHandle(batch, chunk)) break;
          await this.pause(retryDelayMs(failures));
        }
        const last = chunk.at(-1);
        if (last) resolveOffset(last.offset);
      }
    } finally {
      // Another worker may get these messages, and then nothing here would clear it.
      if (interruption) this.handlerProblem = undefined;
      clearInterval(pulse);
    }
  }

  private async tryHandle({ topic, partition }: EachBatchPayload["batch"], chunk: KafkaMessage[]): Promise<boolean> {
    const ownTopic = topic === this.options.topic;
    // A message without a value is a tombstone, and no event.
    const messages = chunk.flatMap(({ value, headers }): BufferedMessage | [] => {
      if (value === null) return [];
      // A header that a producer sent is bytes.
      const refusal = headers?.[REFUSED_HEADER];
      if (typeof refusal === "string") return { text: `${value} of ${topic}, partition ${partition}`, admitted: false, refusal };
      const seal = ownTopic ? headers?.[ADMITTED_HEADER]?.toString() : undefined;
      return { text: value.toString(), admitted: seal !== undefined, topic, seal };
    });
    const bytes = chunk.reduce((sum, message) => sum + sizeOf(message), 0);
    try {
      if (messages.length > 0) await this.batches.offer(messages, bytes);
      this.handlerProblem = undefined;
      return true;
    } catch (error) {
      this.handlerProblem = messageOf(error);
      return false;
    }
  }

  private async pause(ms: number): Promise<void> {
    await sleep(ms, undefined, { signal: this.stopping.signal }).catch(() => {});
  }
}
