import type { TypedDocumentString } from "../generated/operations";
import { storedKey } from "./key";

export type Operation<Result, Variables> = TypedDocumentString<Result, Variables>;

export class ApiError extends Error {
  override name = "ApiError";
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

interface Answer<Result> {
  data?: Result;
  errors?: { message: string; extensions?: { code?: string } }[];
  /** A refusal that came before GraphQL. */
  error?: string;
}

interface SendOptions {
  signal?: AbortSignal;
  key?: string | null;
}

const CODES = new Map([
  [401, "UNAUTHENTICATED"],
  [403, "FORBIDDEN"],
]);

/** A POST, or without a body a GET. */
export async function send(path: string, body?: object, { signal, key = storedKey() }: SendOptions = {}): Promise<Response> {
  const headers = { "content-type": "application/json", ...(key ? { authorization: `Bearer ${key}` } : {}) };
  try {
    return await fetch(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal });
  } catch (error) {
    throw signal?.aborted ? error : new ApiError("UNAVAILABLE", "The server cannot be reached.");
  }
}

/** The same, but a refusal is thrown. */
export async function sendChecked(path: string, body?: object): Promise<Response> {
  const response = await send(path, body);
  if (response.ok) return response;
  const { error }: { error?: string } = await response.json().catch(() => ({}));
  throw new Error(error ?? `The server answered with status ${response.status}.`);
}

export async function request<Result, Variables>(
  operation: Operation<Result, Variables>,
  variables: NoInfer<Variables>,
  options?: SendOptions,
): Promise<Result> {
  const response = await send("/graphql", { query: operation.toString(), variables }, options);
  const { data, errors, error }: Answer<Result> = await response.json().catch(() => ({}));
  if (errors?.[0]) throw new ApiError(errors[0].extensions?.code ?? "BAD_USER_INPUT", errors[0].message);
  if (data) return data;
  throw new ApiError(CODES.get(response.status) ?? "UNAVAILABLE", error ?? `The server answered with status ${response.status}.`);
}
