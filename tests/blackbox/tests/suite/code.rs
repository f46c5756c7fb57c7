//! Whatever a model writes runs, and whatever it returns is readable.

use codemode_blackbox::*;
use serde_json::{Value, json};

#[test]
fn every_form_of_code_runs() {
    let server = Setup::open(&Mock::ok()).start();
    for code in [
        "async () => 42",
        "async () => { return 42 };",
        "async () => 42; // the answer",
        "// first\nasync () => 42 /* last */",
        "(async () => 42)",
        "(async () => 42)();",
        "async function () { return 42 };",
        "async function answer() { return 42 }",
        "function half() { return 21 }\nasync function main() { return half() * 2 }",
        "async function main() { return half() * 2 }\nfunction half() { return 21 }",
        "async function main() { return 42 }\nmain()",
        "const answer = async () => 42",
        "export default async () => 42;",
        "const n = 42; export default async function () { return n }",
        "export async function run() { return 42 }",
        "const n = await Promise.resolve(40); return n + 2",
        "const n = 40\nn + 2",
        "double(21)\nfunction double(n) { return n * 2 }",
        "42",
        "async function run() { return dry_run() }\nfunction dry_run() { return 42 }",
        "try { missing } catch { if (0) 1; else 42 }",
        "Math.min(42, 9999999999999999) + 0 * 9223372036854775807",
        "Here's the code:\n```json\nasync () => 42\n```",
        "`async () => 42`",
        "const text = `\n\\`\\`\\`js\n`; 42",
        "```js\nasync () => 42\n```",
        "```\r\nreturn 42\r\n```\r\n",
        "```typescript\nasync (): Promise<number> => 42;\n```\nThat is all.",
        "async ({ spec }) => spec.info.version * 42",
        "async (api) => typeof api.request === 'function' && 42",
        "interface A { n: number }\ntype B = A[]\nconst b: B = [{ n: 42 } satisfies A]; return (b as any)![0].n",
        "async () => { const f = <T,>(x: T, y?: number): T => x; let z!: number; return f<number>(<any>42) }",
        "async (): Promise<\n number\n> => 42",
        "enum E { A = 41, B }\nreturn E[E.B] === 'B' && E.B",
        "abstract class A<T> { protected abstract x: T; readonly y?: number = 2 }\nclass B extends A<number> implements Object { constructor(private z: number) { super() } x = 0; public sum(this: B): number { return this.z + this.y! } }\nnew B(40).sum()",
    ] {
        let outcome = server.execute(code);
        assert_eq!((outcome.text.as_str(), outcome.aside.as_str()), ("42", ""), "{code}");
    }
    assert_eq!(server.execute("{ a: 1, b: 2 }").ok(), r#"{"a":1,"b":2}"#);
    assert_eq!(server.execute("'text';").ok(), "text");
}

#[test]
fn errors_cite_the_code_as_it_was_sent() {
    let server = Setup::open(&Mock::new(|_| Reply::status(500))).start();
    for (code, message, place) in [
        ("async () => {\n  const x = 1;\n  return x +;\n}", "SyntaxError", "line 3, column 13"),
        ("async () => missing", "ReferenceError: missing is not defined", "line 1, column 13"),
        ("```ts\nconst a: string = '😀é'; missing\n```", "ReferenceError", "line 2, column 25"),
        ("async () => {\n  let a; let a;\n}", "SyntaxError", "line 2, column 14"),
        ("async () => {\n\n  throw new RangeError('mine')\n}", "RangeError: mine", "line 3, column 9"),
        ("async () => {\n  await api.request({ path: '/x' })\n}", "API error 500", "line 2, column 3"),
        ("import fs from 'fs'; fs", "no modules", "line 1, column 1"),
    ] {
        assert_has(&server.execute(code).fails_with(message).text, place);
    }
    server.execute("throw 'text'").fails_with("text");
    server.execute("throw { code: 7 }").fails_with(r#"{"code":7}"#);
    server.execute("await new Promise(() => {})").fails_with("never settle");
    server.execute("await new Promise(() => setTimeout(() => { throw new Error('late') }))").fails_with("late");
    server.execute("  ").fails_with("empty");
}

#[test]
fn every_kind_of_value_gives_a_sensible_result() {
    let server = Setup::open(&Mock::ok()).start();
    for (code, expected) in [
        ("undefined", "null"),
        ("new Map([['a', new Set([1, 2])]])", r#"{"a":[1,2]}"#),
        ("new Map([[{ k: 1 }, 2]])", r#"[[{"k":1},2]]"#),
        ("[2n ** 70n, 9007199254740993]", "[1180591620717411303424,9007199254740993]"),
        ("[new Date(0)]", r#"["1970-01-01T00:00:00.000Z"]"#),
        ("Object.assign(new TypeError('m'), { status: 1 })", r#"{"name":"TypeError","message":"m","status":1}"#),
        ("new Uint8Array([0, 255])", r#"{"byteLength":2,"base64":"AP8="}"#),
        (
            "const a = { n: 1 }, b = [a, a]; a.self = a; b",
            r#"[{"n":1,"self":"[Circular]"},{"n":1,"self":"[Circular]"}]"#,
        ),
        ("['😀'.slice(1), '\\\\ud83d']", "[\"\u{fffd}\",\"\\\\ud83d\"]"),
        ("[Promise.resolve(1)]", r#"["[Promise: await it]"]"#),
    ] {
        assert_eq!(server.execute(code).ok(), expected, "{code}");
    }
    assert_has(&server.execute("async () => { 1 }").aside, "returned undefined");
}

#[test]
fn the_web_globals_work() {
    let server = Setup::open(&Mock::ok()).start();
    for (code, expected) in [
        (
            "const u = new URL('../b?x=1', 'https://h.example/a/c'); u.searchParams.append('y', 'é &'); u.hash = 'z'; u.href",
            "https://h.example/b?x=1&y=%C3%A9+%26#z",
        ),
        (
            "const p = new URLSearchParams({ b: 1, a: 2 }); p.set('b', 3); p.sort(); `${p} ${p.size} ${p.get('c')}`",
            "a=2&b=3 2 null",
        ),
        (
            "new TextDecoder().decode(new TextEncoder().encode('é😀')) + new TextDecoder('latin1').decode(Uint8Array.of(233))",
            "é😀é",
        ),
        ("btoa('é?') + atob('6T8')", "6T8=é?"),
        ("/^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/.test(crypto.randomUUID())", "true"),
        (
            "const a = { d: new Date(5), m: new Map([[1, [2]]]) }; a.a = a; const b = structuredClone(a); [b.a === b, b.m !== a.m, +b.d, b.m.get(1)]",
            "[true,true,5,[2]]",
        ),
        (
            "const f = new File(['a', new Blob([Uint8Array.of(98)])], 'n.txt'); [await f.slice(1).text(), f.size, f.name]",
            r#"["b",2,"n.txt"]"#,
        ),
        ("const h = new Headers({ A: '1' }); h.append('a', '2'); [...h]", r#"[["a","1, 2"]]"#),
        (
            "const o = []; setTimeout(() => o.push(3), 20); clearTimeout(setTimeout(() => o.push(0))); setTimeout(() => o.push(2)); queueMicrotask(() => o.push(1)); await new Promise(r => setTimeout(r, 40)); o",
            "[1,2,3]",
        ),
        ("let n = 0; await new Promise(r => setInterval(() => ++n == 3 && r(), 1)); n", "3"),
        ("new Intl.NumberFormat('de').format(1234.5)", "1.234,5"),
    ] {
        assert_eq!(server.execute(code).ok(), expected, "{code}");
    }
    assert_eq!(
        server.execute("console.log('a %s', 1, { b: 2n }); console.error(new Error('e')); 0").aside,
        "Logs:\na 1 {\"b\":2}\n[error] Error: e"
    );
    let random: std::collections::HashSet<_> = (0..20).map(|_| server.execute("Math.random()").ok()).collect();
    assert_eq!(random.len(), 20);
}

#[test]
fn results_errors_and_logs_are_held_to_the_budget() {
    let server = Setup::open(&Mock::ok()).set(json!({ "limits": { "maxResponseTokens": 500 } })).start();
    let outcome = server.execute("({ items: Array.from({ length: 50000 }, (_, id) => ({ id })), total: 50000 })");
    let value: Value = serde_json::from_str(&outcome.text).unwrap();
    let items = value["items"].as_array().unwrap();
    assert_eq!(
        (&value["total"], &items[0], items.last().unwrap()),
        (&json!(50000), &json!({ "id": 0 }), &json!(format!("… {} more items", 50001 - items.len())))
    );
    assert_has(&outcome.aside, "limits.maxResponseTokens");
    assert_eq!(server.execute("JSON.stringify(Array(9999).fill(7), null, 2)").json()[0], 7);
    for code in [
        "'word '.repeat(1e6)",
        "throw new Error('word '.repeat(1e6))",
        "for (let i = 0; i < 1e5; i++) console.log('word', i); 'word '.repeat(1e4)",
    ] {
        let outcome = server.execute(code);
        assert!(outcome.text.len() + outcome.aside.len() < 2500, "{code}: {outcome:?}");
        assert_has(&outcome.text, "more characters");
    }
}

#[test]
fn a_failed_call_returns_its_logs_and_the_writes_that_were_sent() {
    let api = Mock::new(|seen| Reply::status(201).after(if seen.path() == "/slow" { 60_000 } else { 0 }));
    let server = Setup::open(&api).set(json!({ "limits": { "timeoutMs": 1500 } })).start();
    let start = "console.log('begun'); await api.request({ path: '/read' }); await api.request({ method: 'POST', path: '/a?q=1' });";
    let aside = server.execute(&format!("{start} throw new Error('no')")).fails_with("no").aside;
    assert_eq!(aside, "Writes already sent (1); do not repeat those that succeeded:\nPOST /a → 201\nLogs:\nbegun");
    let aside = server
        .execute(&format!("{start} await api.request({{ method: 'DELETE', path: '/slow' }})"))
        .fails_with("limits.timeoutMs")
        .aside;
    assert_has(&aside, "POST /a → 201\nDELETE /slow → no answer; it may have taken effect\nLogs:\nbegun");
}

#[test]
fn writes_that_were_not_awaited_still_go_out() {
    let api = Mock::new(|_| Reply::status(204).after(50));
    let server = Setup::open(&api).start();
    assert_has(
        &server.execute("[1, 2, 3].forEach(n => api.request({ method: 'PUT', path: `/${n}` })); 0").aside,
        "3 requests unanswered",
    );
    assert_eq!(api.take().len(), 3);
    let unawaited = "async function main() { await api.request({ path: '/' }); await api.request({ method: 'PUT', path: '/' }); throw new Error('late') } main(); console.log(1)";
    assert_has(&server.execute(unawaited).aside, "did not await failed. Uncaught Error: late");
    assert_eq!(api.take().len(), 2);
    assert_eq!((0..6).map(|_| server.request("path: '/next'").ok()).collect::<String>(), "null".repeat(6));
}

#[test]
fn globals_prelude_catalog_name_and_descriptions_work() {
    let settings = json!({
        "globals": { "org": { "name": "`${x}`\"</script>" } },
        "prelude": "const twice = (n) => n * 2;\nfunction title() { return catalog.info.title }",
        "catalogGlobalName": "catalog",
        "descriptions": { "search": "Own words.", "execute": "More words." },
    });
    let server = Setup::open(&Mock::ok()).set(settings).start();
    assert_eq!(
        server.search("[org.name, twice(2), title(), typeof spec]").json(),
        json!(["`${x}`\"</script>", 4, "Test", "undefined"])
    );
    let tools = server.tools();
    assert_has(tools[0]["description"].as_str().unwrap(), "catalog: OpenAPI");
    assert!(
        tools[0]["description"].as_str().unwrap().ends_with("Own words.")
            && tools[1]["description"].as_str().unwrap().ends_with("More words.")
    );
    Setup::open(&Mock::ok()).set(json!({ "prelude": "const = 1" })).start().search("1").fails_with("prelude");
}
