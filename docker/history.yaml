# The group that compose.yaml runs. Change `tr` to your trail's prefix.
group: history
trail: /trail/tr
target: postgresql://trailkeep@db/warehouse?sslmode=disable   # on the private network of the two containers
password_file: /run/secrets/db_password
monitor: 0.0.0.0:9465   # compose.yaml publishes it on the host's loopback only
maps:
  - source: "*.*"
    history: "*_history.*"
