# Keeps the history of a PostgreSQL database, as in docs/tutorial.md. From this folder:
#
#   export POSTGRES_PASSWORD=... COMPOSE_FILE=postgres.yaml
#   docker compose up -d
#   docker compose exec db psql -U shop -c "CREATE TABLE orders (id int PRIMARY KEY, item text)" \
#     -c "INSERT INTO orders VALUES (1, 'kettle')"
#   docker compose exec audit trailkeep asof audit orders --time "$(date -u +%FT%TZ)"    # a few seconds later
name: trailkeep-capture

x-trailkeep: &trailkeep
  build:
    context: ..
    dockerfile: docker/Dockerfile
  secrets: [db_password]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  db:
    image: postgres:15
    command: [postgres, -c, wal_level=logical]
    environment:
      POSTGRES_USER: shop
      POSTGRES_PASSWORD_FILE: /run/secrets/db_password
    secrets: [db_password]
    volumes:
      - db:/var/lib/postgresql/data

  extract:
    <<: *trailkeep
    command: [extract, shop]
    depends_on: [db]
    volumes:
      - ./shop.yaml:/etc/trailkeep/shop.yaml:ro
      - state:/var/lib/trailkeep

  audit:
    <<: *trailkeep
    command: [run, audit]
    depends_on: [extract]
    volumes:
      - ./audit.yaml:/etc/trailkeep/audit.yaml:ro
      - state:/var/lib/trailkeep

secrets:
  db_password:
    environment: POSTGRES_PASSWORD

volumes:
  db:
  state:
