# Reads cloud-init's log, of this and the earlier boots of one instance, and then its status.json. An empty list of
# errors there proves little: what was never applied is only a warning in the log, an interrupted run can end with a
# clean result, and a module that failed is not run again, so the next boot looks clean.
#
# Takes: since, the log's first line for this instance, in the environment; ignore, the modules that may fail; and
# over, which is not empty once cloud-init will do no more in this boot.
#
# Prints lines that begin with a word:
#   failure  A sentence that says what failed, with no text of the error's own.
#   cause    The error's own text.
#   remark   Something that a success should mention.
#   module   The module that runs now.
#   reboot   In how many seconds cloud-init means to reboot, if it does.
#   logged   The log covers this boot's final stage.
#   ended    The log shows that the final stage came to its end.

# The text after the first match of `before`, up to the first match of `after`.
function between(before, after, rest) {
  if (!match($0, before)) return ""
  rest = substr($0, RSTART + RLENGTH)
  return match(rest, after) ? substr(rest, 1, RSTART - 1) : rest
}

# Releases spell a module's name with - or with _.
function is_ignored(name) {
  gsub(/-/, "_", name)
  return index(" " ignore " ", " " name " ")
}

function add_failure(sentence, text) {
  if (!told[sentence]++) found = found "failure " sentence "\n"
  if (text != "") found = found "cause " text "\n"
  # A warning is logged twice, the second time with a traceback.
  entries_to_read = 2
}

function fail_module(name, text, scripts) {
  if (is_ignored(name)) remark = "module " name " failed, which is ignored"
  else if (!failed[name]++) add_failure("module " name " failed" scripts, text)
}

# A module that runs at every boot loses nothing by an interruption, nor does the one that asked for the reboot.
function interrupt() {
  if (module != "" && !repeats && reboot == "" && !is_ignored(module)) add_failure("module " module " was cut short")
  module = ""
}

# An empty cloud-config is refused in the same words as a broken one, and is harmless.
function judge_part() {
  if (part != "" && (yaml_error != "" || !is_empty)) add_failure("the cloud-config " part " was never applied", yaml_error)
  part = yaml_error = is_empty = entries_to_read = ""
}

FILENAME ~ /status.json$/ {
  if (/^  "[a-z-]*": [{]/) stage = between("\"", "\"")
  if (/^   "/) in_errors = /"errors": \[$/
  else if (in_errors && /^    "/ && !/"sys.exit/) {
    name = between("^ *\"[(]'", "'")
    if (name != "") fail_module(name, $0)
    else add_failure("stage " stage " failed", $0)
  }
  next
}

# What an earlier instance logged, such as the one that the image was made from, is not ours.
$0 != "" && $0 == ENVIRON["since"] {
  found = remark = module = part = ""
  split("", told)
  split("", failed)
}

# A traceback's error, and what a failed command printed, without its lines of Python.
/\[[A-Z]*\]: / { entries_to_read-- }
entries_to_read > 0 && !/\[[A-Z]*\]: |^Traceback|^  File |^    [^ ]|^[ ~^]*$|^Cloud-init/ { found = found "cause " $0 "\n" }

/Cloud-init v.* running 'init/ { interrupt(); reboot = logged = ended = signalled = "" }
/\]: Cloud-init v.* running 'modules:final/ { logged = 1 }
# In 24.4 and 25.1, the words of the message about a signal are lost, and only its stack is logged.
/\]: (Received signal|.* received SIG| *Filename: )/ { interrupt(); signalled = 1 }

/: start: .*\/config-/ { module = between("/config-", ":"); repeats = /frequency always/; scripts = "" }
/: finish: .*\/config-.*: (SUCCESS|WARN)/ { module = "" }
# The first of these comes before result.json is written, and the second just after it.
/: Ran [0-9]* modules|: finish: modules-final: / { ended = signalled ? "" : logged }
/^Command: .*\/scripts\// { script = between("/scripts/", "'") }
/^Exit code: / && script != "" {
  scripts = scripts (scripts == "" ? " (" : ", ") script ($3 == "-" ? " could not be run" : " exited with code " $3)
  script = ""
}
/WARNING.*Running module .* failed/ {
  fail_module(between("Running module ", " "), "", scripts (scripts == "" ? "" : ")"))
  module = ""
}

# These modules log an error and go on. The package module raises its own only after it has rebooted.
module != "" && /WARNING/ {
  if (/Package up.* failed|Failure when attempting to install|Failed to (install packages|shellify)/ ||
      /Failed (partitioning|during filesystem) operation|failed to setup swap|Applying SSH credentials failed/ ||
      /No path provided to write|No content could be loaded|should contain at ?least one|Not performing power state/)
    fail_module(module, $0)
}

# The cloud's vendor data is not the user's.
/: (start|finish): .*consume-vendor/ { is_vendors = /: start: / }
/Calling handler|: finish: / { judge_part() }
!is_vendors {
  if (/WARNING.*Failed loading yaml/) yaml_error = $0
  if (/WARNING.*Failed at merging in cloud config/) part = between("part from ", ":")
  if (/empty cloud config|NoneType.*'pop'/) is_empty = 1
  if (/WARNING.*Ignoring jinja template/) add_failure("the template " between("template for ", "[.:] ") " was never applied", $0)
  if (/WARNING.*Boothooks/) add_failure("the boothook " between("/boothooks/", " ") " failed", $0)
  if (/WARNING.*(Failed calling handler|Failed at registering python|Unhandled (non-multipart|unknown content-type .text))/) add_failure("a part was never applied", $0)
  if (/WARNING.*Could not render jinja/) remark = "a Jinja variable had no value"
}

/Rebooting after upgrade or install/ { reboot = 0 }
/ends, will execute: (shutdown -r|reboot)/ { reboot = between(" -r [+]", " ") * 60 + between("reboot -d ", " ") }
/check_condition command.*(not met|do not apply|Unexpected error)/ { reboot = "" }

END {
  judge_part()
  if (over != "") interrupt()
  printf "%sremark %s\nmodule %s\nreboot %s\nlogged %s\nended %s\n", found, remark, module, reboot, logged, ended
}
