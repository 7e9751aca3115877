import { get, request } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, label, number, sentence, when } from "../lib/words.js";
import { histogram } from "../parts/charts.js";
import { badge, button, card, empty, later, muted, stat, table } from "../parts/widgets.js";

const OPERATIONS = { enroll: "Enrol", verify: "Verify", identify: "Identify", decide: "Door decision" };
const DECISIONS = ["verify", "identify", "door.decide"];
const RECENT = 500;
const TOP_SCORE = 12;

export default async function health({ admin, gallery, actions, refresh }) {
  const [text, unready] = await Promise.all([
    request("GET", "/metrics").then((answer) => answer.text()),
    get("/readyz").then(
      () => null,
      (error) => error,
    ),
  ]);
  const metrics = parse(text);
  const total = (name, wanted = () => true) =>
    metrics.filter((each) => each.name === name && wanted(each)).reduce((sum, { value }) => sum + value, 0);
  const memory = total("process_resident_memory_bytes");
  const started = total("process_start_time_seconds");
  fill(actions, button("Refresh", refresh));
  return [
    h(
      ".stats",
      stat(
        "Server",
        unready ? "Not ready" : "Ready",
        unready ? sentence(unready.message) : started > 0 && `since ${when(1000 * started)}`,
      ),
      stat(
        "Requests",
        number(total("biokeep_requests_total")),
        count(
          total("biokeep_requests_total", ({ status }) => status >= 500),
          "server error",
        ),
      ),
      stat(
        "Decisions",
        number(total("biokeep_decisions_total")),
        `${number(total("biokeep_decisions_total", ({ match }) => match === "yes"))} accepted`,
      ),
      stat(
        "Templates loaded",
        number(total("biokeep_indexed_templates")),
        memory > 0 && `${number(Math.round(memory / 2 ** 20))} MiB of memory`,
      ),
    ),
    h(
      ".columns",
      card("Time to answer", latency(metrics)),
      card("Recent scores", admin && gallery ? later(() => scores(gallery.name)) : noScores(admin)),
    ),
  ];
}

/** Prometheus's text format, as `{ name, value, ...labels }`. */
function parse(text) {
  return [...text.matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm)].map(([, name, labels = "", value]) => ({
    ...Object.fromEntries([...labels.matchAll(/(\w+)="([^"]*)"/g)].map((found) => found.slice(1))),
    name,
    value: Number(value),
  }));
}

function latency(metrics) {
  const operationOf = ({ method, route }) => method === "POST" && OPERATIONS[route.split("/").at(-1)];
  const buckets = metrics.filter(
    (each) => each.name === "biokeep_request_seconds_bucket" && operationOf(each),
  );
  if (!buckets.length)
    return empty(
      "health",
      "Nothing is timed yet",
      "Enrolments, matches and door decisions are timed from this server's start.",
    );
  const bound = (le) => (le === "+Inf" ? "more" : String(1000 * le));
  const reached = [...Map.groupBy(buckets, ({ le }) => le)].map(([le, group]) => [
    le,
    group.reduce((sum, { value }) => sum + value, 0),
  ]);
  const columns = reached.map(([le, upTo], at) => ({
    name: bound(le),
    parts: { accent: upTo - (reached[at - 1]?.[1] ?? 0) },
  }));
  const row = ([operation, own]) => {
    const within = (share) => {
      const { le } = own.find(({ value }) => value >= share * own.at(-1).value);
      return le === "+Inf" ? `over ${bound(own.at(-2).le)} ms` : `${bound(le)} ms`;
    };
    return [operation, number(own.at(-1).value), within(0.5), within(0.95)];
  };
  return [
    histogram("Requests by milliseconds taken", "Milliseconds, at most, since this server started", columns),
    table(
      "Times",
      ["Operation", "Requests", "Half within", "95% within"],
      [...Map.groupBy(buckets, operationOf)].map(row),
    ),
  ];
}

const noScores = (admin) =>
  empty(
    "identify",
    "No scores to show",
    admin
      ? "Each verification, search and door decision adds one."
      : "They come from the audit log, which needs an admin key.",
  );

async function scores(gallery) {
  const pages = await Promise.all(
    DECISIONS.map((action) => get("/v1/audit", { gallery, action, order: "newest", limit: RECENT })),
  );
  const scored = pages
    .flatMap(({ entries }) => entries.map(({ details }) => details))
    .filter(({ score }) => score != null);
  if (!scored.length) return noScores(true);
  const columns = Array.from({ length: TOP_SCORE + 1 }, (_, at) => ({
    name: at === TOP_SCORE ? `${at}+` : String(at),
    parts: { good: 0, neutral: 0 },
  }));
  for (const { score, threshold } of scored)
    columns[Math.min(Math.floor(Math.max(score, 0)), TOP_SCORE)].parts[
      score >= threshold ? "good" : "neutral"
    ] += 1;
  const outcomes = [...Map.groupBy(scored, ({ result }) => result)].map(([result, group]) => [
    label(result),
    number(group.length),
  ]);
  return [
    histogram(
      "Decisions by score",
      `Score, in the latest ${count(scored.length, "decision")} of ${gallery}`,
      columns,
    ),
    h("p.badges", badge("Reached the threshold", "good"), badge("Below it")),
    muted("A healthy gallery has two humps. Many scores near the threshold point to poor captures."),
    table("Outcomes", ["Outcome", "Decisions"], outcomes),
  ];
}
