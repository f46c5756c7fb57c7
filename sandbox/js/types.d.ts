/** The functions of `src/ops.rs` and `src/web_ops.rs`, without their `op_cm_` prefix. */
interface Ops {
  module(name: string): (host: Host) => any;
  run_next(): any;
  finish(text: string, isJson: boolean, stack?: string): void;
  log(line: string): boolean;
  notice(text: string): void;
  suspect(text: string): void;
  wake_after(milliseconds: number): void;
  ask(isRequest: boolean, json: string, text: string, bytes?: Uint8Array): number;
  describe(json: string): string;
  body_text(): string;
  body_bytes(): Uint8Array;
  has_long_number(text: string): boolean;
  chunk(id: number): any;
  chunk_name(id: number): string;
  chunk_weight(id: number): number;
  chunk_count(): number;
  path_item(path: string): Record<string, Data> | undefined;
  encode(text: string): Uint8Array;
  decode(bytes: Uint8Array, label: string, fatal: boolean): string | null;
  to_base64(bytes: Uint8Array): string;
  from_base64(text: string): Uint8Array | null;
  url(href: string, base: string | undefined, part: string, value: string): string[] | null;
  parse_query(query: string): [string, string][];
  write_query(pairs: [string, string][]): string;
  random(bytes: Uint8Array): void;
}

/** An object or array of a spec or a response. */
type Data = Record<string | symbol, any>;

/** One copy of the spec: the proxy handler of its open chunks, and the chunks that it has loaded. */
interface Realm extends ProxyHandler<Data> {
  loaded: any[];
  load(link: number): any;
}

/** What the modules share. Scripts never see it. */
interface Host {
  ops: Ops;
  /** A lazy module's exports; it is compiled on first use. */
  use(name: string): any;

  // spec.js
  /** Reading this key of an open chunk gives its target and its realm. */
  INSIDE: symbol;
  newRealm(): Realm;
  /** The chunk number and flags that a value stands for, or -1. */
  linkOf(value: unknown): number;
  openSpec(): unknown;
  cycleHint(): string;
  /** Bytes of referenced content that serialising may inline: for one object, and for the rest of the call. */
  allowance: number;
  totalAllowance: number;
  /** The result is being serialised. */
  isFinishing: boolean;

  // call.js
  ask(isRequest: boolean, question: object, text?: string, bytes?: Uint8Array): Promise<Answer>;
  parseJson(text: string): any;
  wellFormed(json: string): string;
  fail(error: unknown): void;
  dispatch(event: number, id: number, detail: string): void;
  searchEndpoints(options: unknown): Promise<unknown>;
  describe(method: unknown, path: unknown): string;

  // request.js
  request(options: RequestOptions, paging?: boolean): Promise<Answer>;
  openApi(): void;
}

interface RequestOptions {
  method?: string;
  path?: string;
  params?: Data;
  query?: any;
  headers?: any;
  body?: any;
  contentType?: string;
  rawBody?: boolean;
}

/** The gate's answer to a question. */
interface Answer {
  error?: { name: string; message: string; code?: string };
  value?: any;
  status: number;
  headers: Record<string, string>;
  /** How to read the body; absent when there is none. */
  body?: 'json' | 'text' | 'bytes';
  data: any;
  hint?: string;
  url: string;
  /** For paging: see `Paging` in sidecar/src/call/present.rs. */
  parameters?: Record<string, number | null>;
  fields?: Record<string, number | null>;
  linked?: boolean;
}

/** A request's body as the gate takes it: `text`, then the bytes of each of `files`. */
interface Payload {
  kind?: 'json' | 'text' | 'bytes' | 'fields' | 'parts';
  text?: string;
  bytes?: Uint8Array;
  files?: { name?: string; type?: string; size: number }[];
}

interface JSON {
  rawJSON(text: string): unknown;
  parse(text: string, reviver: (key: string, value: any, context: { source?: string }) => any): any;
}

/** How far `api.paginate` has come. */
interface Progress {
  pages: number;
  items: number;
  /** The longest page so far. */
  pageSize: number;
  /** The convention in use, once it is known. */
  convention: string;
  /** The next request may give the last page again: it is not known whether pages count from 0 or from 1. */
  mayRepeat: boolean;
  /** The last page was short, so an error for the next one means the end. */
  mayBePastEnd: boolean;
}
