# shellcheck shell=bash
# What test/peers/heat/heat-peer runs: Heat, Keystone and their services. None of these depends on cloud-init.
from_debian heat-common python3-heatclient python3-keystone python3-openstackclient heat-cfntools \
  mariadb-server python3-pymysql rabbitmq-server memcached python3-memcache uwsgi-core uwsgi-plugin-python3 curl jq
