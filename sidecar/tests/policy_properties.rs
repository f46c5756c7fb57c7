//! No spelling of a path, a parameter or a URL gets past the policy.

mod guarded;

use serde_json::json;

const PIECES: [&str; 34] = [
    "/", "/", "/", "//", "\\", ".", "..", "%2e", "%2E%2e", "%2f", "%5c", "%252f", "%252e", ";", ";a=b", "?", "#",
    "%3f", "%23", "@", ":", " ", "\t", "%00", "admin", "ADMIN", "%61dmin", "keys", "v1", "items", "files", "{id}",
    "{path}", "&KEY=1",
];
const STARTS: [&str; 7] = [
    "",
    "/",
    "/items/{id}",
    "/files/{path}",
    "https://api.invalid",
    "https://api.invalid/v1/",
    "HTTPS://API.invalid:443/v1/",
];

#[test]
fn a_request_is_refused_or_stays_within_the_policy() {
    let (api, mut rng, mut sent) = (guarded::api(), fastrand::Rng::with_seed(2), 0);
    let text =
        |rng: &mut fastrand::Rng| (0..rng.usize(..6)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect::<String>();
    for _ in 0..100_000 {
        let path = format!("{}{}", STARTS[rng.usize(..STARTS.len())], text(&mut rng));
        let params: serde_json::Map<_, _> = ["id", "path"]
            .into_iter()
            .filter(|name| path.contains(&format!("{{{name}}}")))
            .map(|name| (name.to_owned(), text(&mut rng).into()))
            .collect();
        let request = json!({ "path": path, "params": params, "fetch": rng.bool(), "query": { text(&mut rng): 1 } });
        sent += api.destination(&request.to_string(), &[]).inspect(guarded::assert_within_policy).iter().count();
    }
    assert!((10_000..90_000).contains(&sent), "{sent} were sent, so one side of the policy was hardly tried");
}
