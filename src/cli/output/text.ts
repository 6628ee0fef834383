import { styleText } from "node:util";
import { plain } from "../../client/terminal.js";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

/** A name from an event, made safe to print within one line. */
export function oneLine(text: string): string {
  return plain(text).replace(/[\n\t\u2028\u2029]/g, (character) => (character === "\t" ? "\\t" : "\\n"));
}

/** Colours only on a terminal, and not under NO_COLOR. */
export function styled(style: Style | undefined, text: string): string {
  return style && process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

/** Text of several lines, such as SQL, made safe to print, with `prefix` before each line. */
export function prefixed(prefix: string, text: string): string[] {
  return text.split(/\r\n?|\n/).map((line) => (prefix + plain(line)).trimEnd());
}

export function print(lines: readonly string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join("\n")}\n`);
}

/** JSON leaves some characters that steer a terminal as they are; `plain` writes them as JSON escapes. */
export function printJson(value: unknown): void {
  process.stdout.write(`${plain(JSON.stringify(value, null, 2))}\n`);
}

/** An ISO 8601 time in UTC, to the minute. */
export function minuteOf(time: string): string {
  return `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`;
}
