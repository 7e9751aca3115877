const STORED = "biokeep.theme";

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(STORED) ?? "";
}

/** Switching back to the system's scheme forgets the choice, so the console follows the system again. */
export function switchTheme() {
  if (localStorage.getItem(STORED)) localStorage.removeItem(STORED);
  else localStorage.setItem(STORED, matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark");
  applyTheme();
}
