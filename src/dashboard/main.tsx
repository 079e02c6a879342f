import { render } from "preact";
import { App } from "./app.js";
import { anchorToPointer } from "./parts/stable-list.js";
import { applyTheme } from "./theme.js";

applyTheme();
anchorToPointer();
render(<App />, document.body);
