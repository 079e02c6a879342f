# shellcheck shell=sh

# Adds its input to the file `log`, of which no more than 7 MiB take up room. What is older becomes a hole, so
# that every byte keeps its place. dd passes on each read at once, and ends after 256 of them.
keep_output() {
  kept_from=0
  while LC_ALL=C dd bs=16k count=256 2>&1 >>log | grep -q '[1-9].* in$'; do
    block=$(($(input_size <log) / 65536 - 16))
    [ $block -gt $((kept_from + 12)) ] || continue
    kept_from=$block
    dd if=log of=log.new bs=64k skip=$block seek=$block && mv log.new log
    rm -f log.new
  done
  # Whatever has gone wrong, the writer must not block.
  cat
} >/dev/null 2>&1
