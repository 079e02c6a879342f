rule_files:
  - alerts.yml

scrape_configs:
  - job_name: waitcond
    authorization:
      # The server's own admin key: WAITCOND_ADMIN_KEY, or the file admin-key in its data folder. Other keys
      # are stored in the database, so they cannot report that it is down.
      credentials_file: waitcond.key
    static_configs:
      # Each node by itself, not a load balancer in front of them.
      - targets: ["127.0.0.1:8040"]
