# shellcheck shell=bash
# What test/peers/heat/heat-peer runs: Heat, Keystone and their services. None of these depends on cloud-init.
from_debian heat-common python3-heatclient python3-keystone python3-openstackclient heat-cfntools \
  mariadb-server python3-pymysql rabbitmq-server memcached python3-memcache uwsgi-core uwsgi-plugin-python3 curl jq

# The newest Heat, which the tests run under HEAT=newest. It shares Debian's Keystone, services and uWSGI.
newest_heat=(openstack-heat==27.0.1 PyMySQL python-memcached)
if [[ $(cat "$WAITCOND_TOOLS/heat-newest/.packages" 2>/dev/null) != "${newest_heat[*]}" ]]; then
  from_debian python3-venv
  /usr/bin/python3 -m venv --clear "$WAITCOND_TOOLS/heat-newest"
  "$WAITCOND_TOOLS/heat-newest/bin/pip" install --quiet --disable-pip-version-check "${newest_heat[@]}"
  echo "${newest_heat[*]}" >"$WAITCOND_TOOLS/heat-newest/.packages"
fi
