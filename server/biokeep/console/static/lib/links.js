// A browser's history outlives an erasure, so a link holds a random stand-in for a subject's id.

const subjects = new Map();
const standIns = new Map();

export function link(page, gallery, subject) {
  const query = new URLSearchParams(gallery ? { gallery } : {});
  if (subject != null) query.set("ref", standIn(subject));
  return query.size ? `#/${page}?${query}` : `#/${page}`;
}

export function go(page, gallery, subject) {
  location.hash = link(page, gallery, subject);
}

/** `subject` is undefined after a reload, which forgets the stand-ins. */
export function here() {
  const [page, search] = location.hash.slice(2).split("?");
  const query = new URLSearchParams(search);
  return { page: page || "home", gallery: query.get("gallery"), subject: subjects.get(query.get("ref")) };
}

function standIn(subject) {
  if (!standIns.has(subject)) {
    const made = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
    standIns.set(subject, made);
    subjects.set(made, subject);
  }
  return standIns.get(subject);
}
