import { ProjectSwitch } from "./project-switch.js";
import { linkTo } from "./route.js";
import type { Session } from "./session.js";
import { ThemeSwitch } from "./theme.js";

const SECTIONS = [
  { path: "/", title: "Handles", isAdmins: false },
  { path: "/rejections", title: "Rejections", isAdmins: false },
  { path: "/webhooks", title: "Webhooks", isAdmins: true },
  { path: "/keys", title: "Keys", isAdmins: true },
];

export function Header({ path, session, onSignOut }: { path: string; session?: Session; onSignOut: () => void }) {
  const current = SECTIONS.findLast((section) => path.startsWith(section.path));
  return (
    <header class="top">
      <button class="skip" onClick={() => document.querySelector("main")?.focus()}>
        Skip to the content
      </button>
      <a class="brand" href={linkTo("/")}>
        <img src="assets/icon.svg" alt="" />
        waitcond
      </a>
      <nav aria-label="Pages">
        {SECTIONS.filter(({ isAdmins }) => !isAdmins || session?.caller.role === "admin").map((section) => (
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
