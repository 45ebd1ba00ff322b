PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE item (id int PRIMARY KEY, name varchar(5));
INSERT INTO item VALUES(1,'été');
INSERT INTO item VALUES(4,'four');
CREATE TABLE paper (id int PRIMARY KEY, body text);
CREATE TABLE IF NOT EXISTS "trailkeep_audit" (
  "group_name" TEXT,
  "done_at" TIMESTAMPTZ,
  "action" TEXT,
  "detail" TEXT,
  "os_user" TEXT,
  "database_user" TEXT,
  "format" INTEGER
);
INSERT INTO trailkeep_audit VALUES('shop','2027-01-02 11:21:03.771836+00:00','map added','public.item to h_item','user@host',NULL,1);
INSERT INTO trailkeep_audit VALUES('shop','2027-01-02 11:21:03.771934+00:00','map added','public.item to item','user@host',NULL,1);
INSERT INTO trailkeep_audit VALUES('shop','2027-01-02 11:21:03.771945+00:00','map added','public.paper to paper','user@host',NULL,1);
INSERT INTO trailkeep_audit VALUES('shop','2027-01-02 11:21:03.772746+00:00','load','public.paper into paper','user@host',NULL,1);
INSERT INTO trailkeep_audit VALUES('shop','2027-01-02 11:21:03.777326+00:00','load','public.item into item','user@host',NULL,1);
INSERT INTO trailkeep_audit VALUES('shop','2027-01-02 11:21:03.779582+00:00','load','public.item into item','user@host',NULL,1);
INSERT INTO trailkeep_audit VALUES('shop','2027-01-02 11:21:04.174324+00:00','skip',replace('Group shop skips the transaction at dirdat/tr000000004, RBA 913: CSN 00000000/01DE55E9, id 764\nNot to be applied: 1 transaction with 1 change, CSN 00000000/01DE55E9, committed 2027-01-02T11:21:04.081871Z\n  public.item: 1 change\nManaged history loses this transaction for good: a retry cannot add it.','\n',char(10)),'user@host',NULL,1);
INSERT INTO trailkeep_audit VALUES('shop','2027-01-02 11:21:04.329715+00:00','instantiation set','public.paper to paper at CSN 0/1DE6920','user@host',NULL,1);
CREATE TABLE IF NOT EXISTS "trailkeep_checkpoint" (
  "group_name" TEXT NOT NULL,
  "revision" INTEGER,
  "seqno" INTEGER,
  "rba" INTEGER,
  "csn" TEXT,
  "commit_time" TIMESTAMPTZ,
  "written_at" TIMESTAMPTZ,
  "state" TEXT,
  "format" INTEGER,
  PRIMARY KEY ("group_name")
);
INSERT INTO trailkeep_checkpoint VALUES('shop',5,4,1120,'00000000/01DE55E9','2027-01-02 11:21:04.081871+00:00','2027-01-02 11:21:04.174429+00:00','{"format":1,"revision":4,"cursor":{"seqno":4,"rba":1120,"file_identity":"212665648864118387-4-ed33042dd0d60c90","last_record_hash":14629241508458565524,"given_up_below":0},"trail":"/srv/sample/dirdat/tr","csn":"00000000/01DE55E9","ids_at_csn":["764"],"commit_time":"2027-01-02T11:21:04.081871Z","expects_repeats":false,"rereading":false,"start":{"csn":null,"after_csn":false,"time":null},"next_history_seq":11,"next_exception_id":4,"totals":{"transactions":8,"changes":8,"skipped":1,"inserts":9,"updates":2,"deletes":2,"discarded":1},"written_at":"2027-01-02T11:21:04.174429Z"}',1);
CREATE TABLE IF NOT EXISTS "trailkeep_exceptions" (
  "group_name" TEXT NOT NULL,
  "id" INTEGER NOT NULL,
  "recorded_at" TIMESTAMPTZ,
  "seqno" INTEGER,
  "rba" INTEGER,
  "csn" TEXT,
  "txid" TEXT,
  "source_table" TEXT,
  "target_table" TEXT,
  "map_number" INTEGER,
  "operation" TEXT,
  "error_number" TEXT,
  "message" TEXT,
  "images" TEXT,
  "excerpt" BLOB,
  "closed_at" TIMESTAMPTZ,
  "closed_by" TEXT,
  "format" INTEGER,
  PRIMARY KEY ("group_name", "id")
);
INSERT INTO trailkeep_exceptions VALUES('shop',1,'2027-01-02 11:21:03.779759+00:00',3,913,'00000000/01D85509','738','public.item','item',0,'INSERT','12899','column name (varchar(5)): a value of 8 characters is too long','{"before":null,"after":{"id":"3","name":"too long","price":null,"made":null,"photo":null,"ratio":null,"due":null}}',X'460000823000004f3000000847470d0a544c0a0d3100000200053300000802f38a47e87173373400000f000d7572693a747261696c6b6565703600000d000b7472303030303030303033370000010138000004000000033200001033000004000000003b000004000000013300000f3000000b0009545241494c4b4545505a0000824701006b48000023450000410038aa0102f38a47e870f2f2000000000000000000010000035200000001004400003830000034010000020001020000240100000400000000020000040000000103000002000004000002000005000004000000000300000200005a01006b470102454800002e450000410207aa0202f38a47e870f2f20000000000000000000100010352000000017075626c69632e6974656d00440002073040000002010100000200010200000a010000060100000200010340000001e70007003e0030000269640084000000040000000c00000004000000040000000000000000ffffffff0017000000000000000000000023000a544b01696e7465676572003d003200046e616d650040000000000000000000000000000000000000000000000000ffffffff00190000000000000000000000220007544b017465787400460033000570726963650040000000320000003200000032000000320000000000000000ffffffff06a4000200000000000000000022000f544b016e756d6572696328382c32290051003200046d61646500c0000000210000002100000021000000210000000000000000ffffffff04a0000000000006000000000022001b544b0174696d657374616d7020776974682074696d65207a6f6e65003f0033000570686f746f0040000000000000000000000000000000000000000000000000ffffffff00110004000000000000000000220008544b016279746561004a00330005726174696f008f000000080000001800000008000000080000000000000000ffffffff02bd0000000000000000000000220013544b01646f75626c6520707265636973696f6e003c0031000364756500c00000000a0000000a0000000a0000000a0000000000000000ffffffff043a0000000000020000000000220007544b01646174655a010245470100d348000024450c0041006f05ff02f38a47e870f2f200000000000000000000000003520000000100014400006f000000060000000000030001000c00000008746f6f206c6f6e6700020004ffff000000030023ffff313930302d30312d30313a30303a30303a30302e303030303030303030202b303000040004ffff00000005000affff00000000000000000006000cffff313930302d30312d30315400001c4c00001130303030303030302f3031443835353039360000033733386b00000c544b010000000000e9d9ac925a0100d3',NULL,NULL,1);
INSERT INTO trailkeep_exceptions VALUES('shop',2,'2027-01-02 11:21:04.174262+00:00',4,913,'00000000/01DE55E9','764','public.item','h_item',0,'INSERT',NULL,'skipped with `trailkeep skip`','{"before":null,"after":{"id":"5","name":"five","price":null,"made":null,"photo":null,"ratio":null,"due":"2026-04-01"}}',X'460000823000004f3000000847470d0a544c0a0d3100000200053300000802f38a47e87946733400000f000d7572693a747261696c6b6565703600000d000b7472303030303030303034370000010138000004000000043200001033000004000000003b000004000000013300000f3000000b0009545241494c4b4545505a0000824701006b48000023450000410038aa0102f38a47e878b7cf000000000000000000010000035200000001004400003830000034010000020001020000240100000400000000020000040000000103000002000004000002000005000004000000000300000200005a01006b470102454800002e450000410207aa0202f38a47e878b7cf0000000000000000000100010352000000017075626c69632e6974656d00440002073040000002010100000200010200000a010000060100000200010340000001e70007003e0030000269640084000000040000000c00000004000000040000000000000000ffffffff0017000000000000000000000023000a544b01696e7465676572003d003200046e616d650040000000000000000000000000000000000000000000000000ffffffff00190000000000000000000000220007544b017465787400460033000570726963650040000000320000003200000032000000320000000000000000ffffffff06a4000200000000000000000022000f544b016e756d6572696328382c32290051003200046d61646500c0000000210000002100000021000000210000000000000000ffffffff04a0000000000006000000000022001b544b0174696d657374616d7020776974682074696d65207a6f6e65003f0033000570686f746f0040000000000000000000000000000000000000000000000000ffffffff00110004000000000000000000220008544b016279746561004a00330005726174696f008f000000080000001800000008000000080000000000000000ffffffff02bd0000000000000000000000220013544b01646f75626c6520707265636973696f6e003c0031000364756500c00000000a0000000a0000000a0000000a0000000000000000ffffffff043a0000000000020000000000220007544b01646174655a010245470100cf48000024450c0041006b05ff02f38a47e878b7cf00000000000000000000000003520000000100014400006b0000000600000000000500010008000000046669766500020004ffff000000030023ffff313930302d30312d30313a30303a30303a30302e303030303030303030202b303000040004ffff00000005000affff00000000000000000006000c0000323032362d30342d30315400001c4c00001130303030303030302f3031444535354539360000033736346b00000c544b010000000000cd2d88a95a0100cf',NULL,NULL,1);
INSERT INTO trailkeep_exceptions VALUES('shop',3,'2027-01-02 11:21:04.174262+00:00',4,913,'00000000/01DE55E9','764','public.item','item',0,'INSERT',NULL,'skipped with `trailkeep skip`','{"before":null,"after":{"id":"5","name":"five","price":null,"made":null,"photo":null,"ratio":null,"due":"2026-04-01"}}',X'460000823000004f3000000847470d0a544c0a0d3100000200053300000802f38a47e87946733400000f000d7572693a747261696c6b6565703600000d000b7472303030303030303034370000010138000004000000043200001033000004000000003b000004000000013300000f3000000b0009545241494c4b4545505a0000824701006b48000023450000410038aa0102f38a47e878b7cf000000000000000000010000035200000001004400003830000034010000020001020000240100000400000000020000040000000103000002000004000002000005000004000000000300000200005a01006b470102454800002e450000410207aa0202f38a47e878b7cf0000000000000000000100010352000000017075626c69632e6974656d00440002073040000002010100000200010200000a010000060100000200010340000001e70007003e0030000269640084000000040000000c00000004000000040000000000000000ffffffff0017000000000000000000000023000a544b01696e7465676572003d003200046e616d650040000000000000000000000000000000000000000000000000ffffffff00190000000000000000000000220007544b017465787400460033000570726963650040000000320000003200000032000000320000000000000000ffffffff06a4000200000000000000000022000f544b016e756d6572696328382c32290051003200046d61646500c0000000210000002100000021000000210000000000000000ffffffff04a0000000000006000000000022001b544b0174696d657374616d7020776974682074696d65207a6f6e65003f0033000570686f746f0040000000000000000000000000000000000000000000000000ffffffff00110004000000000000000000220008544b016279746561004a00330005726174696f008f000000080000001800000008000000080000000000000000ffffffff02bd0000000000000000000000220013544b01646f75626c6520707265636973696f6e003c0031000364756500c00000000a0000000a0000000a0000000a0000000000000000ffffffff043a0000000000020000000000220007544b01646174655a010245470100cf48000024450c0041006b05ff02f38a47e878b7cf00000000000000000000000003520000000100014400006b0000000600000000000500010008000000046669766500020004ffff000000030023ffff313930302d30312d30313a30303a30303a30302e303030303030303030202b303000040004ffff00000005000affff00000000000000000006000c0000323032362d30342d30315400001c4c00001130303030303030302f3031444535354539360000033736346b00000c544b010000000000cd2d88a95a0100cf',NULL,NULL,1);
CREATE TABLE IF NOT EXISTS "trailkeep_maps" (
  "group_name" TEXT NOT NULL,
  "source_table" TEXT NOT NULL,
  "target_table" TEXT NOT NULL,
  "range_number" INTEGER NOT NULL,
  "range_count" INTEGER,
  "range_columns" TEXT,
  "managed" INTEGER,
  "split_at" TEXT,
  "format" INTEGER,
  PRIMARY KEY ("group_name", "source_table", "target_table", "range_number")
);
INSERT INTO trailkeep_maps VALUES('shop','public.item','h_item',1,1,'',1,'',1);
INSERT INTO trailkeep_maps VALUES('shop','public.item','item',1,1,'',0,'',1);
INSERT INTO trailkeep_maps VALUES('shop','public.paper','paper',1,1,'',0,'',1);
CREATE TABLE IF NOT EXISTS "trailkeep_history_tables" (
  "table_name" TEXT NOT NULL,
  "group_name" TEXT,
  "source_table" TEXT,
  "format" INTEGER,
  PRIMARY KEY ("table_name")
);
INSERT INTO trailkeep_history_tables VALUES('h_item','shop','public.item',1);
CREATE TABLE IF NOT EXISTS "trailkeep_history_definitions" (
  "group_name" TEXT NOT NULL,
  "table_name" TEXT NOT NULL,
  "version" INTEGER NOT NULL,
  "first_seq" INTEGER,
  "definition" TEXT,
  "format" INTEGER,
  PRIMARY KEY ("group_name", "table_name", "version")
);
INSERT INTO trailkeep_history_definitions VALUES('shop','h_item',1,1,replace('*+- Defgen version 4.0, Encoding UTF-8\n*\nCharacter set ID: UTF-8\nNational character set ID: UTF-16\nTimeZone: \n*\nDefinition for table public.item\nRecord length: 95\nSyskey: 0\nColumns: 6\nid    132     12 0  0 0 1 0      4      4      4 0 0 0 0 1 0 1  0   23    -1\n*trailkeep-1 type integer\nname   64      0 0  0 0 1 0      0      0      0 0 0 0 0 1 0 0  0   25    -1\n*trailkeep-1 type text\nprice  64     50 0  0 0 1 0     50     50     50 0 0 0 0 1 0 0  2 1700    -1\n*trailkeep-1 type numeric(8,2)\nmade  192     33 0  0 0 1 0     33     33     33 0 6 0 0 1 0 0  0 1184    -1\n*trailkeep-1 type timestamp with time zone\nphoto  64      0 0  0 0 1 0      0      0      0 0 0 0 0 1 0 0  4   17    -1\n*trailkeep-1 type bytea\nratio 143     24 0  0 0 1 0      8      8      8 0 0 0 0 1 0 0  0  701    -1\n*trailkeep-1 type double precision\nEnd of definition\n','\n',char(10)),1);
INSERT INTO trailkeep_history_definitions VALUES('shop','h_item',2,7,replace('*+- Defgen version 4.0, Encoding UTF-8\n*\nCharacter set ID: UTF-8\nNational character set ID: UTF-16\nTimeZone: \n*\nDefinition for table public.item\nRecord length: 105\nSyskey: 0\nColumns: 7\nid    132     12 0  0 0 1 0      4      4      4 0 0 0 0 1 0 1  0   23    -1\n*trailkeep-1 type integer\nname   64      0 0  0 0 1 0      0      0      0 0 0 0 0 1 0 0  0   25    -1\n*trailkeep-1 type text\nprice  64     50 0  0 0 1 0     50     50     50 0 0 0 0 1 0 0  2 1700    -1\n*trailkeep-1 type numeric(8,2)\nmade  192     33 0  0 0 1 0     33     33     33 0 6 0 0 1 0 0  0 1184    -1\n*trailkeep-1 type timestamp with time zone\nphoto  64      0 0  0 0 1 0      0      0      0 0 0 0 0 1 0 0  4   17    -1\n*trailkeep-1 type bytea\nratio 143     24 0  0 0 1 0      8      8      8 0 0 0 0 1 0 0  0  701    -1\n*trailkeep-1 type double precision\ndue   192     10 0  0 0 1 0     10     10     10 0 2 0 0 1 0 0  0 1082    -1\n*trailkeep-1 type date\nEnd of definition\n','\n',char(10)),1);
CREATE TABLE IF NOT EXISTS "trailkeep_history_seals" (
  "group_name" TEXT NOT NULL,
  "number" INTEGER NOT NULL,
  "kind" TEXT,
  "table_name" TEXT,
  "first_seq" INTEGER,
  "last_seq" INTEGER,
  "row_count" INTEGER,
  "latest_time" TIMESTAMPTZ,
  "detail" TEXT,
  "digest" TEXT,
  "keyed" INTEGER,
  "link" TEXT,
  "format" INTEGER,
  PRIMARY KEY ("group_name", "number")
);
INSERT INTO trailkeep_history_seals VALUES('shop',1,'definition','h_item',1,0,0,'1970-01-01 00:00:00.000000+00:00','version 1','95aab23ab2cd8e17a7ff4e03ec8150c1489fff55349c8c3e4f882184d3737d3d',0,'50ebf74c4fed0641733c9f81d4390f97f14f237d99515d2c2a76485d7caa5c4a',1);
INSERT INTO trailkeep_history_seals VALUES('shop',2,'rows','h_item',1,6,6,'2027-01-02 11:21:03.428846+00:00','CSN 00000000/01D84790 to 00000000/01D84918','2dfc441717bb240ae0c750e2feffe47fe6e8363c7d36ffe195ee04d77f75ad69',0,'3d44547bc2ccd83c358137d68dc1d6c2781c392a4cecf46c34b737f97db3fb3a',1);
INSERT INTO trailkeep_history_seals VALUES('shop',3,'definition','h_item',7,0,0,'1970-01-01 00:00:00.000000+00:00','version 2','dff6787e48b6bba855c44c3ab9c9af2c155d0050504f63ed4ce6e38d74f2de7e',0,'1055b90cc19dc1343903280ce1061e32f7d22b7435f12f69123442452fb10f79',1);
INSERT INTO trailkeep_history_seals VALUES('shop',4,'rows','h_item',7,10,4,'2027-01-02 11:21:03.572722+00:00','CSN 00000000/01D853F8 to 00000000/01D85509','2c357480d470d9ba4e4590ecb594b1d4d77b5e6de18b4eb145476a3f47c8edc8',0,'c458bfb15787f7767ef06b72682307f446faed90e109b046b87ed5135f531af8',1);
INSERT INTO trailkeep_history_seals VALUES('shop',5,'baseline','h_item',3,4,2,'2027-01-02 11:21:03.351621+00:00','CSN 00000000/01D84790 to 00000000/01D84809','c948165287ff6f0d6ae3c25d4d5c6b55fd74a72c40158d15b0d9fa77367b4189',0,'4f07a74c4e9511c50a067b5d66f101186c8ecf522e02ae558a4468ee09e74e18',1);
INSERT INTO trailkeep_history_seals VALUES('shop',6,'baseline','h_item',5,6,2,'2027-01-02 11:21:03.428846+00:00','CSN 00000000/01D84879 to 00000000/01D84918','e20ebedd825e877e098a59c415d71fd08fc00670e05262976c11bfb69d2a794a',0,'65988aed56cc41ea5af6c256d37ac695f65a18baadc032433fb26b26cbdecd3e',1);
INSERT INTO trailkeep_history_seals VALUES('shop',7,'prune','h_item',0,4,4,'2027-01-02 11:21:03.973005+00:00','up to CSN 00000000/01D84809 and 2027-01-02T11:21:03.351621Z','8ddae9428a9aa6bdc1b037cb1b91e1c3afefa7ce64d561d55f1f9f58d1839f72',0,'7e3746cf2b1494a69060c55a44e999d7bfff661222288a27b627f6bae10596b2',1);
INSERT INTO trailkeep_history_seals VALUES('shop',8,'skip','',0,0,0,'2027-01-02 11:21:04.173237+00:00','from file 3, RBA 1297 to file 4, RBA 1120','',0,'679a724a0200ade2855498a7d034644762bd6c45f61c7e76f809dc4b45af1dbf',1);
CREATE TABLE IF NOT EXISTS "h_item" (
  "id" INTEGER,
  "name" TEXT,
  "price" DECIMAL TEXT,
  "made" TIMESTAMPTZ,
  "photo" BLOB,
  "ratio" REAL,
  "_seq" INTEGER NOT NULL,
  "_op" TEXT NOT NULL,
  "_image" TEXT NOT NULL,
  "_csn" TEXT,
  "_txid" TEXT,
  "_commit_time" TIMESTAMPTZ NOT NULL,
  "_absent" TEXT,
  "_exact" TEXT, "due" DATE TEXT,
  PRIMARY KEY ("_seq")
);
INSERT INTO h_item VALUES(2,'',NULL,NULL,NULL,NULL,3,'snapshot','after','00000000/01D84790','snapshot-16405','2027-01-02 11:21:03.298986+00:00',NULL,NULL,NULL);
INSERT INTO h_item VALUES(1,'été','2.25','2026-03-01 12:00:00.250000+00:00',X'00ff',0.10000000000000000555,4,'snapshot','after','00000000/01D84809','733','2027-01-02 11:21:03.351621+00:00',NULL,NULL,NULL);
INSERT INTO h_item VALUES(2,NULL,NULL,NULL,NULL,NULL,5,'delete','before','00000000/01D84879','734','2027-01-02 11:21:03.407252+00:00','["name","price","made","photo","ratio"]',NULL,NULL);
INSERT INTO h_item VALUES(NULL,NULL,NULL,NULL,NULL,NULL,6,'gap','after','00000000/01D84918','after 00000000/01D84918: a column was added, with values','2027-01-02 11:21:03.428846+00:00','["id","name","price","made","photo","ratio"]',NULL,NULL);
INSERT INTO h_item VALUES(NULL,NULL,NULL,NULL,NULL,NULL,7,'load','after','00000000/01D853F8','snapshot-16405','2027-01-02 11:21:03.521277+00:00','["id","name","price","made","photo","ratio","due"]',NULL,NULL);
INSERT INTO h_item VALUES(1,'été','2.25','2026-03-01 12:00:00.250000+00:00',X'00ff',0.10000000000000000555,8,'snapshot','after','00000000/01D853F8','snapshot-16405','2027-01-02 11:21:03.521277+00:00',NULL,NULL,'2026-04-01');
INSERT INTO h_item VALUES(3,'too long',NULL,NULL,NULL,NULL,9,'insert','after','00000000/01D85509','738','2027-01-02 11:21:03.572722+00:00',NULL,NULL,NULL);
INSERT INTO h_item VALUES(4,'four',NULL,NULL,NULL,NULL,10,'insert','after','00000000/01D85509','738','2027-01-02 11:21:03.572722+00:00',NULL,'{"due":"infinity"}',NULL);
CREATE TABLE IF NOT EXISTS "trailkeep_history_views" (
  "table_name" TEXT NOT NULL,
  "view_schema" TEXT,
  "view_stem" TEXT,
  "version" INTEGER,
  "format" INTEGER,
  PRIMARY KEY ("table_name")
);
INSERT INTO trailkeep_history_views VALUES('h_item','','h_item',2,1);
CREATE TABLE IF NOT EXISTS "trailkeep_history_prunings" (
  "group_name" TEXT NOT NULL,
  "table_name" TEXT NOT NULL,
  "last_seq" INTEGER,
  "csn" TEXT,
  "latest_commit" TIMESTAMPTZ,
  "resealed_seq" INTEGER,
  "first_entry" INTEGER,
  "format" INTEGER,
  PRIMARY KEY ("group_name", "table_name")
);
INSERT INTO trailkeep_history_prunings VALUES('shop','h_item',4,'00000000/01D84809','2027-01-02 11:21:03.351621+00:00',6,5,1);
CREATE TABLE IF NOT EXISTS "trailkeep_instantiation" (
  "source_table" TEXT NOT NULL,
  "target_table" TEXT NOT NULL,
  "csn" TEXT,
  "set_at" TIMESTAMPTZ,
  "format" INTEGER,
  PRIMARY KEY ("source_table", "target_table")
);
INSERT INTO trailkeep_instantiation VALUES('public.paper','paper','0/1DE6920','2027-01-02 11:21:04.324814+00:00',1);
CREATE INDEX trailkeep_43dfc50d21f0dcff ON "h_item" ("id");
CREATE VIEW "h_item_versions" AS WITH RECURSIVE
_events AS (
  SELECT h._seq AS seq, h._csn AS csn, h._txid AS txid, h._commit_time AS committed, CASE WHEN (h._seq >= 1 AND coalesce(instr(h._absent, '"id"'), 0) = 0) OR p._seq IS NULL THEN h."id" ELSE p."id" END AS k0,
    CASE WHEN h._op IN ('truncate', 'load') THEN 'T' WHEN h._op = 'delete' THEN 'D' WHEN h._op <> 'update' THEN 'I'
      WHEN p._seq IS NULL OR NOT ((h._seq >= 1 AND coalesce(instr(h._absent, '"id"'), 0) = 0) AND (p._seq >= 1 AND coalesce(instr(p._absent, '"id"'), 0) = 0) AND h."id" IS NOT p."id") THEN 'U' WHEN h._image = 'before' THEN 'O' ELSE 'A' END AS kind,
    sum(CASE WHEN h._op IN ('truncate', 'load') THEN 1 ELSE 0 END) OVER (ORDER BY h._seq) AS era, max(h._commit_time) OVER (ORDER BY h._seq) AS clock
  FROM "h_item" h LEFT JOIN "h_item" p ON p._seq = h._seq + CASE WHEN h._image = 'before' THEN 1 ELSE -1 END
    AND h._op = 'update' AND p._op = 'update' AND p._image <> h._image AND p._commit_time = h._commit_time
  WHERE h._op <> 'gap'),
_openings AS (
  SELECT seq, kind, era, clock, k0, lead(seq) OVER (PARTITION BY era, k0 ORDER BY seq) AS next_seq,
    CASE WHEN 1 = 1 AND (kind = 'I' OR kind = 'A' AND sum(CASE WHEN kind IN ('O', 'D') THEN 1 ELSE 0 END)
      OVER (PARTITION BY era, k0, csn, txid, committed ORDER BY seq DESC) = 0) THEN 1 ELSE 0 END AS opens
  FROM _events WHERE kind <> 'T'),
_queues AS (
  SELECT seq, kind, era, clock, o.k0,
    sum(opens) OVER (PARTITION BY era, o.k0 ORDER BY seq) AS queue,
    min(CASE WHEN opens = 1 THEN seq END) OVER later AS replaced_seq,
    min(CASE WHEN opens = 1 THEN clock END) OVER later AS replaced_at,
    CASE WHEN 1 = 1 AND b._image = 'before' AND ((a._seq >= 1 AND coalesce(instr(a._absent, '"id"'), 0) = 0) AND (b._seq >= 1 AND coalesce(instr(b._absent, '"id"'), 0) = 0) AND a."id" IS NOT b."id" OR (a._seq >= 1 AND coalesce(instr(a._absent, '"name"'), 0) = 0) AND (b._seq >= 1 AND coalesce(instr(b._absent, '"name"'), 0) = 0) AND a."name" IS NOT b."name" OR (a._seq >= 1 AND coalesce(instr(a._absent, '"price"'), 0) = 0) AND (b._seq >= 1 AND coalesce(instr(b._absent, '"price"'), 0) = 0) AND a."price" IS NOT b."price" OR (a._seq >= 1 AND coalesce(instr(a._absent, '"made"'), 0) = 0) AND (b._seq >= 1 AND coalesce(instr(b._absent, '"made"'), 0) = 0) AND a."made" IS NOT b."made" OR (a._seq >= 1 AND coalesce(instr(a._absent, '"photo"'), 0) = 0) AND (b._seq >= 1 AND coalesce(instr(b._absent, '"photo"'), 0) = 0) AND a."photo" IS NOT b."photo" OR (a._seq >= 1 AND coalesce(instr(a._absent, '"ratio"'), 0) = 0) AND (b._seq >= 1 AND coalesce(instr(b._absent, '"ratio"'), 0) = 0) AND a."ratio" IS NOT b."ratio" OR (a._seq >= 7 AND coalesce(instr(a._absent, '"due"'), 0) = 0) AND (b._seq >= 7 AND coalesce(instr(b._absent, '"due"'), 0) = 0) AND a."due" IS NOT b."due") THEN 1 ELSE 0 END AS meets_stranger
  FROM _openings o LEFT JOIN "h_item" a ON a._seq = CASE WHEN kind = 'A' AND opens = 0 THEN seq END
    LEFT JOIN "h_item" b ON b._seq = CASE WHEN kind = 'A' AND opens = 0 THEN next_seq END
  WINDOW later AS (PARTITION BY era, o.k0 ORDER BY seq DESC
    ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)),
_counts AS (
  SELECT q.*, sum(CASE WHEN kind IN ('I', 'A') THEN 1 ELSE 0 END) OVER w AS came,
    sum(CASE WHEN kind IN ('O', 'D') THEN 1 ELSE 0 END) OVER w AS went
  FROM _queues q WINDOW w AS (PARTITION BY era, k0, queue ORDER BY seq)),
_places AS (
  SELECT seq, kind, era, clock, k0, queue, replaced_seq, replaced_at,
    CASE WHEN kind IN ('O', 'D') THEN went WHEN kind = 'U' THEN went + 1 ELSE came + max(
      CASE WHEN kind IN ('O', 'D') THEN went - came WHEN kind = 'U' THEN went - came + 1
        WHEN meets_stranger = 1 AND came - went < 2 THEN went - came + 2 ELSE 0 END)
      OVER (PARTITION BY era, k0, queue ORDER BY seq) END AS place
  FROM _counts),
_stays AS (
  SELECT seq, kind, era, clock, replaced_seq, replaced_at, first_value(seq) OVER w AS stay,
    first_value(kind) OVER w AS entered
  FROM _places WINDOW w AS (PARTITION BY era, k0, queue, place ORDER BY seq)),
_moves AS (SELECT seq + 1 AS stay, stay AS earlier_stay, entered FROM _stays WHERE kind = 'O'),
_lineage AS (
  SELECT stay, earlier_stay AS life FROM _moves WHERE entered <> 'A'
  UNION ALL SELECT m.stay, l.life FROM _lineage l JOIN _moves m ON m.earlier_stay = l.stay),
_truncates AS (SELECT era, min(seq) AS seq, min(clock) AS clock FROM _events WHERE kind = 'T' GROUP BY era),
_traced AS (
  SELECT seq, kind, era, clock, replaced_seq, replaced_at,
    first_value(life) OVER (PARTITION BY stay ORDER BY seq) AS life
  FROM (SELECT seq, kind, era, clock, replaced_seq, replaced_at, stay, stay AS life FROM _stays
    UNION ALL SELECT 0, NULL, NULL, NULL, NULL, NULL, stay, life FROM _lineage) both_kinds),
_lives AS (
  SELECT s.seq, s.kind, s.life, coalesce(lead(s.seq) OVER w, s.replaced_seq, t.seq) AS to_seq,
    max(s.clock) OVER w AS valid_from, coalesce(lead(s.clock) OVER w, s.replaced_at, t.clock) AS valid_to,
    max(CASE WHEN (h._seq >= 1 AND coalesce(instr(h._absent, '"id"'), 0) = 0) THEN s.seq END) OVER w AS s0,
    max(CASE WHEN (h._seq >= 1 AND coalesce(instr(h._absent, '"name"'), 0) = 0) THEN s.seq END) OVER w AS s1,
    max(CASE WHEN (h._seq >= 1 AND coalesce(instr(h._absent, '"price"'), 0) = 0) THEN s.seq END) OVER w AS s2,
    max(CASE WHEN (h._seq >= 1 AND coalesce(instr(h._absent, '"made"'), 0) = 0) THEN s.seq END) OVER w AS s3,
    max(CASE WHEN (h._seq >= 1 AND coalesce(instr(h._absent, '"photo"'), 0) = 0) THEN s.seq END) OVER w AS s4,
    max(CASE WHEN (h._seq >= 1 AND coalesce(instr(h._absent, '"ratio"'), 0) = 0) THEN s.seq END) OVER w AS s5,
    max(CASE WHEN (h._seq >= 7 AND coalesce(instr(h._absent, '"due"'), 0) = 0) THEN s.seq END) OVER w AS s6
  FROM _traced s JOIN "h_item" h ON h._seq = s.seq LEFT JOIN _truncates t ON t.era = s.era + 1
  WHERE s.seq > 0 WINDOW w AS (PARTITION BY s.life ORDER BY s.seq))
SELECT v.life AS _row, v.valid_from AS _valid_from,
  CASE WHEN CASE WHEN g.since_csn IS NOT NULL AND (z._seq IS NULL OR z._csn > g.since_csn) THEN g.since_time ELSE v.valid_to END < v.valid_from THEN v.valid_from ELSE CASE WHEN g.since_csn IS NOT NULL AND (z._seq IS NULL OR z._csn > g.since_csn) THEN g.since_time ELSE v.valid_to END END AS _valid_to, h._csn AS _from_csn,
  CASE WHEN g.since_csn IS NOT NULL AND (z._seq IS NULL OR z._csn > g.since_csn) THEN g.since_csn ELSE z._csn END AS _to_csn, v.seq AS _from_seq, v.to_seq AS _to_seq, nullif(substr(CASE WHEN v.s0 IS NULL THEN ',id' ELSE '' END || CASE WHEN v.s1 IS NULL THEN ',name' ELSE '' END || CASE WHEN v.s2 IS NULL THEN ',price' ELSE '' END || CASE WHEN v.s3 IS NULL THEN ',made' ELSE '' END || CASE WHEN v.s4 IS NULL THEN ',photo' ELSE '' END || CASE WHEN v.s5 IS NULL THEN ',ratio' ELSE '' END || CASE WHEN v.s6 IS NULL THEN ',due' ELSE '' END, 2), '') AS _unknown, CASE WHEN v.s0 = v.seq THEN h."id" ELSE (SELECT c."id" FROM "h_item" c WHERE c._seq = v.s0) END AS "id",
  CASE WHEN v.s1 = v.seq THEN h."name" ELSE (SELECT c."name" FROM "h_item" c WHERE c._seq = v.s1) END AS "name",
  CASE WHEN v.s2 = v.seq THEN h."price" ELSE (SELECT c."price" FROM "h_item" c WHERE c._seq = v.s2) END AS "price",
  CASE WHEN v.s3 = v.seq THEN h."made" ELSE (SELECT c."made" FROM "h_item" c WHERE c._seq = v.s3) END AS "made",
  CASE WHEN v.s4 = v.seq THEN h."photo" ELSE (SELECT c."photo" FROM "h_item" c WHERE c._seq = v.s4) END AS "photo",
  CASE WHEN v.s5 = v.seq THEN h."ratio" ELSE (SELECT c."ratio" FROM "h_item" c WHERE c._seq = v.s5) END AS "ratio",
  CASE WHEN v.s6 = v.seq THEN h."due" ELSE (SELECT c."due" FROM "h_item" c WHERE c._seq = v.s6) END AS "due"
FROM _lives v JOIN "h_item" h ON h._seq = v.seq LEFT JOIN "h_item" z ON z._seq = v.to_seq
  LEFT JOIN (SELECT
    min(CASE WHEN m._op = 'gap' THEN substr(m._txid, 7, 17) ELSE p._csn END) AS since_csn,
    min(CASE WHEN m._op = 'gap' THEN m._commit_time ELSE p._commit_time END) AS since_time,
    coalesce(min(CASE WHEN m._op = 'gap' THEN substr(m._txid, 26) END), 'the table was loaded again') AS cause,
    min(CASE WHEN m._op = 'gap' THEN m._seq END) AS gap_seq, max(CASE WHEN m._op = 'load' THEN m._seq END) AS load_seq,
    max(CASE WHEN m._op = 'load' THEN m._csn END) AS load_csn,
    max(CASE WHEN m._op = 'load' THEN m._commit_time END) AS load_time, m.first_seq
  FROM (SELECT _seq, _op, _csn, _txid, _commit_time, (SELECT e._seq FROM "h_item" e WHERE e._seq < h._seq ORDER BY e._seq DESC LIMIT 1) AS previous,
      coalesce(max(CASE WHEN _op = 'load' THEN _seq END)
        OVER (ORDER BY _seq ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0) AS first_seq
    FROM "h_item" h WHERE "id" IS NULL AND _op IN ('truncate', 'load', 'gap') AND _op <> 'truncate') m LEFT JOIN "h_item" p ON p._seq = m.previous
  GROUP BY m.first_seq) g ON g.since_csn IS NOT NULL AND v.seq > g.first_seq AND (g.load_seq IS NULL OR v.seq < g.load_seq)
WHERE (g.since_csn IS NULL OR h._csn <= g.since_csn) AND v.kind NOT IN ('O', 'D') AND (z._seq IS NULL OR z._commit_time <> h._commit_time
  OR coalesce(z._csn, '') <> coalesce(h._csn, '') OR coalesce(z._txid, '') <> coalesce(h._txid, ''));
CREATE VIEW "h_item_current" AS SELECT _valid_from, _from_csn, _unknown, "id", "name", "price", "made", "photo", "ratio", "due" FROM "h_item_versions" WHERE coalesce((SELECT CASE WHEN h._op = 'gap' THEN json_extract('0', 'use trailkeep asof, because the history ends in a gap' || substr(h._op, 1, 0)) ELSE 0 END FROM "h_item" h WHERE h._seq = (SELECT max(_seq) FROM "h_item" WHERE "id" IS NULL AND _op IN ('truncate', 'load', 'gap') AND _op <> 'truncate')), 0) = 0 AND _to_seq IS NULL;
COMMIT;
