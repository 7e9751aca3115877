// Each page is `pages/<name>.js`, whose default export turns the router's context into nodes.
// `ofGallery` pages work on the chosen gallery. `under` names the menu entry of a page that has none.

export const PAGES = {
  home: { title: "Home" },
  enrol: { title: "Enrol", section: "Desk", ofGallery: true },
  verify: { title: "Verify", section: "Desk", ofGallery: true },
  identify: { title: "Identify", section: "Desk", ofGallery: true },
  records: { title: "Record inspector", section: "Desk" },
  subjects: { title: "Subjects", section: "Gallery", ofGallery: true },
  subject: { title: "Subject", under: "subjects", ofGallery: true },
  duplicates: { title: "Duplicates", section: "Gallery", ofGallery: true },
  transfer: { title: "Import and export", section: "Gallery", ofGallery: true, admin: true },
  settings: { title: "Settings", section: "Gallery", ofGallery: true },
  events: { title: "Live events", section: "Access" },
  doors: { title: "Doors", section: "Access", ofGallery: true },
  groups: { title: "Groups", section: "Access", ofGallery: true },
  schedules: { title: "Schedules", section: "Access", ofGallery: true },
  outputs: { title: "Outputs", section: "Access", admin: true, wholeSite: true },
  audit: { title: "Audit log", section: "System", admin: true },
  keys: { title: "API keys", section: "System", admin: true, wholeSite: true },
  health: { title: "Health", section: "System" },
};

/** Only for tidiness: the API is what refuses. */
export function mayOpen(me, { admin, wholeSite }) {
  return (!admin || me.role === "admin") && (!wholeSite || me.galleries === null);
}
