# shellcheck shell=sh
# Keeps secrets out of what is sent. The file `masks` holds them as they were given, so that adding one takes no time.

# mask [SKIP]: copies its input with each secret hidden.
#
# With SKIP, the input is a piece of live output, whose first SKIP bytes serve only to recognise a secret that begins
# there. Each hidden byte becomes a star, so that offsets stay those of the file. The end is held back if it may be
# the beginning of a secret.
mask() {
  tr '\0\1' '  ' | awk -v skip="$1" '
    # Hides a secret in pieces that overlap, so that 500 bytes of context are enough however long it is.
    # Hiding pieces under four characters, or blanks, would make the log unreadable.
    function hide(secret, from, piece, size, filler, at, found) {
      for (from = 1; (size = length(piece = substr(secret, from, 500))) > 3; from += 496) {
        if (seen[piece]++ || piece !~ /[^ ]/) continue
        for (at = 0; (found = index(substr(text, at + 1), piece)) > 0; at += found) {
          if (!at) { filler = piece; gsub(/./, "\1", filler) }
          hidden = substr(hidden, 1, at + found - 1) filler substr(hidden, at + found + size)
        }
        # Every token begins with eyJ, so that much may show.
        while (is_unfinished && --size > held && size > 3 * (piece ~ /^eyJ/))
          if (substr(text_end, length(text_end) - size + 1) == substr(piece, 1, size)) held = size
      }
    }
    function hide_parts(line, separator, shortest, parts, count) {
      for (count = split(line, parts, separator); count; count--) if (length(parts[count]) > shortest) hide(parts[count])
    }
    BEGIN {
      RS = "\1"
      getline text
      hidden = text
      text_end = substr("\n" text, length(text) > 500 ? length(text) - 500 : 1)
      is_unfinished = text_end !~ /\n$/
      RS = "\n"
      while ((getline line <"masks") > 0) {
        hide(line)
        if (line !~ /[^!#-&(-Z_-~]/) continue
        # A trace may print quotes, backslashes and what is not ASCII in another way, and may quote each word.
        hide_parts(line, "[^ -&(-Z_-~]")
        hide_parts(line, "[^!-&(-Z_-~]", 7)
        # The values inside JSON, without its keys.
        if (line ~ /["[]/ && gsub(/ *("[^"]*" *:|\\[nrt]|[",{}]) */, "^", line)) hide_parts(line, "[^ -&(-Z_-~]")
      }
      if (skip == "") {
        # An input that was cut may begin in the middle of a secret.
        if (length(text) > 63999) hidden = substr(hidden, 500)
        gsub("\1+", "[masked]", hidden)
        held = 0
      }
      gsub("\1", "*", hidden)
      printf "%s", substr(hidden, skip + 1, length(hidden) - skip - held)
    }'
}

# add_mask FILE
add_mask() { { tr '\0' '\n' <"$1" && echo; } >>masks; }
