# Keeps the history of a trail in PostgreSQL. From this folder:
#
#   TRAIL_DIR=/u01/ogg/dirdat TRAIL_GID=$(stat -c %g /u01/ogg/dirdat) POSTGRES_PASSWORD=... docker compose up
name: trailkeep-history

services:
  db:
    image: postgres:15
    environment:
      POSTGRES_USER: trailkeep
      POSTGRES_DB: warehouse
      POSTGRES_PASSWORD_FILE: /run/secrets/db_password
    secrets: [db_password]
    volumes:
      - db:/var/lib/postgresql/data

  trailkeep:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    command: [run, history]
    depends_on: [db]
    group_add: ["${TRAIL_GID:?the id of a group that may read the trail}"]
    secrets: [db_password]
    volumes:
      - ${TRAIL_DIR:?the folder that holds the trail}:/trail:ro
      - ./history.yaml:/etc/trailkeep/history.yaml:ro
      - state:/var/lib/trailkeep
    ports: ["127.0.0.1:9465:9465"]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

secrets:
  db_password:
    environment: POSTGRES_PASSWORD

volumes:
  db:
  state:
