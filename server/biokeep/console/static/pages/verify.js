import { galleryPath, post } from "../lib/api.js";
import { desk } from "../parts/desk.js";
import { subjectField } from "../parts/forms.js";
import { evidence, REASONS, scoreScale, verdict } from "../parts/verdict.js";
import { empty, subjectLink } from "../parts/widgets.js";

export default function verify(context) {
  const gallery = context.gallery.name;

  async function act({ subject }, fields, sent) {
    const answer = await post(galleryPath(gallery, "/verify"), { subject, ...fields });
    return [
      answer.match
        ? verdict("good", "Match", "This is ", subjectLink(gallery, subject), ".")
        : verdict("bad", "No match", REASONS[answer.reason]),
      answer.reason !== "not_enrolled" && [scoreScale(answer), evidence(gallery, subject, sent)],
    ];
  }

  const waiting = empty("verify", "Are they who they say?", "The samples are compared with one subject's.");
  return desk(context, { submit: "Verify", before: subjectField(context.subject), waiting, act }).node;
}
