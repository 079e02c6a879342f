- name: Build the web servers and wait until they are ready
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    servers: [web1, web2]
  tasks:
    # This stands in for a cloud's info module.
    - name: See which servers exist
      ansible.builtin.stat:
        path: "{{ item }}.booted"
      loop: "{{ servers }}"
      register: found

    # A server that is about to be built must signal anew, whatever an earlier one of its name said.
    - name: Make the handle
      waitcond.waitcond.handle:
        name: web
        expect: "{{ servers }}"
        timeout: 600
        forget: "{{ found.results | rejectattr('stat.exists') | map(attribute='item') | list }}"
      register: web

    # This stands in for a cloud module, whose user_data would hold the same curl command.
    - name: Boot the servers
      ansible.builtin.shell:
        cmd: |
          {{ web.curl_cli }} --data-binary '{"id": "{{ item }}", "status": "SUCCESS", "data": {"port": 8080}}' &&
          touch {{ item }}.booted
        creates: "{{ item }}.booted"
      loop: "{{ servers }}"
      no_log: true

    - name: Wait for them
      waitcond.waitcond.wait:
        name: web
      register: ready

    - name: Show what they sent
      ansible.builtin.debug:
        var: ready.data
