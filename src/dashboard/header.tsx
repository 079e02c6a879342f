import { focusMain } from "./navigation.js";
import { ProjectSwitch } from "./project-switch.js";
import { linkTo } from "./route.js";
import type { Session } from "./session.js";
import { ThemeSwitch } from "./theme.js";

const SECTIONS = [
  { path: "/", title: "Handles", needsAdmin: false },
  { path: "/rejections", title: "Rejections", needsAdmin: false },
  { path: "/webhooks", title: "Webhooks", needsAdmin: true },
  { path: "/keys", title: "Keys", needsAdmin: true },
];

export function Header({ path, session, onSignOut }: { path: string; session?: Session; onSignOut: () => void }) {
  const current = SECTIONS.findLast((section) => path.startsWith(section.path));
  return (
    <header class="top">
      <button class="skip" onClick={focusMain}>
        Skip to the content
      </button>
      <a class="brand" href={linkTo("/")}>
        <img src="assets/icon.svg" alt="" />
        waitcond
      </a>
      <nav aria-label="Pages">
        {SECTIONS.filter(({ needsAdmin }) => !needsAdmin || session?.caller.role === "admin").map((section) => (
          <a key={section.path} href={linkTo(section.path)} aria-current={section === current && "page"}>
            {section.title}
          </a>
        ))}
      </nav>
      <div class="account">
        {session !== undefined && (
          <>
            <ProjectSwitch session={session} />
            <span class="chip" title={`Signed in with the key ${session.caller.name}`}>
              {session.caller.role} key
            </span>
          </>
        )}
        <ThemeSwitch />
        <button class="quiet" onClick={onSignOut}>
          Sign out
        </button>
      </div>
    </header>
  );
}
