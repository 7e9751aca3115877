import { galleryPath, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, figure } from "../lib/words.js";
import { desk } from "../parts/desk.js";
import { evidence, REASONS, scoreBar, scoreScale, verdict } from "../parts/verdict.js";
import { empty, subjectLink, table } from "../parts/widgets.js";

export default function identify(context) {
  const gallery = context.gallery.name;
  if (!context.me.identify)
    return empty("identify", "Your key may verify, but not search", "Ask an administrator.");

  async function act(given, fields, sent) {
    const { match, candidates, threshold, reason } = await post(galleryPath(gallery, "/identify"), fields);
    const others = candidates.filter(({ subject }) => subject !== match);
    const row = ({ subject, score }) => [
      subjectLink(gallery, subject),
      figure(score),
      scoreBar(score, threshold),
    ];
    const why =
      reason === "below_threshold"
        ? `Nobody reaches the threshold of ${figure(threshold)}.`
        : REASONS[reason];
    return [
      match === null
        ? verdict("bad", "No match", why)
        : [
            verdict("good", "Identified", "This is ", subjectLink(gallery, match), "."),
            scoreScale({ ...candidates[0], threshold }),
            evidence(gallery, match, sent),
          ],
      others.length > 0 && [
        h("h3", "Nearest, and not identified"),
        table("Candidates", ["Subject", "Score", "Against the threshold"], others.map(row)),
      ],
    ];
  }

  const waiting = empty(
    "identify",
    "Who is this?",
    `The search covers the ${count(context.gallery.subjects, "subject")} of ${gallery}.`,
  );
  return desk(context, { submit: "Identify", waiting, act }).node;
}
