# shellcheck shell=sh disable=SC2034
# What the server writes to the file `settings`, beside the agent. This example is not shipped.

token='eyJhbGciOi...'
endpoint='https://wait.example/signal/0b1c...'
# Names the systemd units. Another handle or token has another key.
key='3f2a9c0d5e6b7a18'
# Empty when the token is bound to an id. Otherwise the host name is sent as the id.
sends_id='yes'
# A URL, `none`, or empty for the machine's own.
proxy=''
# `live`, `keep`, `failure` or `none`.
logs='live'
ready_timeout='600'
# The userdata may ask for a reboot that shows only after this many seconds, as `(sleep 5; reboot) &` does.
reboot_delay='0'
# Not empty when the userdata calls waitcond-done or waitcond-exit.
reports_itself=''

# shellcheck source=guest/sh/ready.sh
. ./ready
ready_checks() {
  await 'tcp:5432' check_tcp 'localhost' '5432'
}

# For a script: its #! line, and what the server saw in it.
interpreter='/bin/bash'
interpreter_argument='-e'
# A file that it sends its own output to and does not pass it on from, and whether it adds to that file.
output_file='/var/log/user-data.log'
appends_output='yes'

# For cloud-init: the modules whose failure is tolerated, with _ for -.
ignore='ntp scripts_vendor'

# For Ignition: the units that the config enables.
units='app.service'
