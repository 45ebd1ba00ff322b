# The group that postgres.yaml runs behind its extract.
group: audit
trail: /var/lib/trailkeep/dirdat/tr
target: sqlite:/var/lib/trailkeep/audit.db
maps:
  - source: public.*
    history: audit.*
