const ITEM = "waitcond theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

export function applyTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem(ITEM) ?? "";
}

/** Switching back to the system's theme means following the system again. */
function switchTheme() {
  const system = systemIsDark.matches ? "dark" : "light";
  const next = (localStorage.getItem(ITEM) ?? system) === "dark" ? "light" : "dark";
  if (next === system) localStorage.removeItem(ITEM);
  else localStorage.setItem(ITEM, next);
  applyTheme();
}

export function ThemeSwitch() {
  const label = "Switch between light and dark";
  return (
    <button class="quiet" aria-label={label} title={label} onClick={switchTheme}>
      <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
        <circle cx="8" cy="8" r="6" />
        <path d="M8 2a6 6 0 0 1 0 12z" fill="currentColor" />
      </svg>
    </button>
  );
}
