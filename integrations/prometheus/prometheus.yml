rule_files:
  - alerts.yml

scrape_configs:
  - job_name: waitcond
    authorization:
      # waitcond key create prometheus --role admin > waitcond.key
      credentials_file: waitcond.key
    static_configs:
      # Each node by itself, not a load balancer in front of them.
      - targets: ["127.0.0.1:8040"]
