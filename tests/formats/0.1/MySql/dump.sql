/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `h_item` (
  `id` bigint(20) DEFAULT NULL,
  `name` longtext DEFAULT NULL,
  `price` longtext DEFAULT NULL,
  `made` datetime(6) DEFAULT NULL COMMENT 'trailkeep:timestamp(6) in UTC',
  `photo` longblob DEFAULT NULL,
  `ratio` double DEFAULT NULL,
  `_seq` bigint(20) NOT NULL,
  `_op` longtext NOT NULL,
  `_image` longtext NOT NULL,
  `_csn` longtext DEFAULT NULL,
  `_txid` longtext DEFAULT NULL,
  `_commit_time` datetime(6) NOT NULL COMMENT 'trailkeep:timestamp(6) in UTC',
  `_absent` longtext DEFAULT NULL,
  `_exact` longtext DEFAULT NULL,
  `due` date DEFAULT NULL,
  PRIMARY KEY (`_seq`),
  KEY `trailkeep_f2c8e2f948d668b8` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin ROW_FORMAT=DYNAMIC;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `h_item` VALUES (2,'',NULL,NULL,NULL,NULL,3,'snapshot','after','00000000/01D84790','snapshot-16405','2027-01-02 11:21:03.298986',NULL,NULL,NULL);
INSERT INTO `h_item` VALUES (1,'été','2.25','2026-03-01 12:00:00.250000',0x00FF,0.1,4,'snapshot','after','00000000/01D84809','733','2027-01-02 11:21:03.351621',NULL,NULL,NULL);
INSERT INTO `h_item` VALUES (2,NULL,NULL,NULL,NULL,NULL,5,'delete','before','00000000/01D84879','734','2027-01-02 11:21:03.407252','[\"name\",\"price\",\"made\",\"photo\",\"ratio\"]',NULL,NULL);
INSERT INTO `h_item` VALUES (NULL,NULL,NULL,NULL,NULL,NULL,6,'gap','after','00000000/01D84918','after 00000000/01D84918: a column was added, with values','2027-01-02 11:21:03.428846','[\"id\",\"name\",\"price\",\"made\",\"photo\",\"ratio\"]',NULL,NULL);
INSERT INTO `h_item` VALUES (NULL,NULL,NULL,NULL,NULL,NULL,7,'load','after','00000000/01D853F8','snapshot-16405','2027-01-02 11:21:03.521277','[\"id\",\"name\",\"price\",\"made\",\"photo\",\"ratio\",\"due\"]',NULL,NULL);
INSERT INTO `h_item` VALUES (1,'été','2.25','2026-03-01 12:00:00.250000',0x00FF,0.1,8,'snapshot','after','00000000/01D853F8','snapshot-16405','2027-01-02 11:21:03.521277',NULL,NULL,'2026-04-01');
INSERT INTO `h_item` VALUES (3,'too long',NULL,NULL,NULL,NULL,9,'insert','after','00000000/01D85509','738','2027-01-02 11:21:03.572722',NULL,NULL,NULL);
INSERT INTO `h_item` VALUES (4,'four',NULL,NULL,NULL,NULL,10,'insert','after','00000000/01D85509','738','2027-01-02 11:21:03.572722',NULL,'{\"due\":\"infinity\"}',NULL);
SET @saved_cs_client     = @@character_set_client;
SET character_set_client = utf8mb4;
/*!50001 CREATE VIEW `h_item_current` AS SELECT
 NULL AS `_valid_from`,
 NULL AS `_from_csn`,
 NULL AS `_unknown`,
 NULL AS `id`,
 NULL AS `name`,
 NULL AS `price`,
 NULL AS `made`,
 NULL AS `photo`,
 NULL AS `ratio`,
 NULL AS `due` */;
SET character_set_client = @saved_cs_client;
SET @saved_cs_client     = @@character_set_client;
SET character_set_client = utf8mb4;
/*!50001 CREATE VIEW `h_item_versions` AS SELECT
 NULL AS `_row`,
 NULL AS `_valid_from`,
 NULL AS `_valid_to`,
 NULL AS `_from_csn`,
 NULL AS `_to_csn`,
 NULL AS `_from_seq`,
 NULL AS `_to_seq`,
 NULL AS `_unknown`,
 NULL AS `id`,
 NULL AS `name`,
 NULL AS `price`,
 NULL AS `made`,
 NULL AS `photo`,
 NULL AS `ratio`,
 NULL AS `due` */;
SET character_set_client = @saved_cs_client;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `item` (
  `id` int(11) NOT NULL,
  `name` varchar(5) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `item` VALUES (1,'été');
INSERT INTO `item` VALUES (4,'four');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `paper` (
  `id` int(11) NOT NULL,
  `body` longtext DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `trailkeep_audit` (
  `group_name` varchar(255) DEFAULT NULL,
  `done_at` datetime(6) DEFAULT NULL COMMENT 'trailkeep:timestamp(6) in UTC',
  `action` longtext DEFAULT NULL,
  `detail` longtext DEFAULT NULL,
  `os_user` longtext DEFAULT NULL,
  `database_user` longtext DEFAULT NULL,
  `format` bigint(20) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin ROW_FORMAT=DYNAMIC;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `trailkeep_audit` VALUES ('shop','2027-01-02 11:21:03.661789','map added','public.item to h_item','user@host','root',1);
INSERT INTO `trailkeep_audit` VALUES ('shop','2027-01-02 11:21:03.662073','map added','public.item to item','user@host','root',1);
INSERT INTO `trailkeep_audit` VALUES ('shop','2027-01-02 11:21:03.662921','map added','public.paper to paper','user@host','root',1);
INSERT INTO `trailkeep_audit` VALUES ('shop','2027-01-02 11:21:03.667160','load','public.paper into sample.paper','user@host','root',1);
INSERT INTO `trailkeep_audit` VALUES ('shop','2027-01-02 11:21:03.703673','load','public.item into sample.item','user@host','root',1);
INSERT INTO `trailkeep_audit` VALUES ('shop','2027-01-02 11:21:03.722424','load','public.item into sample.item','user@host','root',1);
INSERT INTO `trailkeep_audit` VALUES ('shop','2027-01-02 11:21:04.151484','skip','Group shop skips the transaction at dirdat/tr000000004, RBA 913: CSN 00000000/01DE55E9, id 764\nNot to be applied: 1 transaction with 1 change, CSN 00000000/01DE55E9, committed 2027-01-02T11:21:04.081871Z\n  public.item: 1 change\nManaged history loses this transaction for good: a retry cannot add it.','user@host','root',1);
INSERT INTO `trailkeep_audit` VALUES ('shop','2027-01-02 11:21:04.307938','instantiation set','public.paper to paper at CSN 0/1DE6920','user@host','root',1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `trailkeep_checkpoint` (
  `group_name` varchar(255) NOT NULL,
  `revision` bigint(20) DEFAULT NULL,
  `seqno` bigint(20) DEFAULT NULL,
  `rba` bigint(20) DEFAULT NULL,
  `csn` longtext DEFAULT NULL,
  `commit_time` datetime(6) DEFAULT NULL COMMENT 'trailkeep:timestamp(6) in UTC',
  `written_at` datetime(6) DEFAULT NULL COMMENT 'trailkeep:timestamp(6) in UTC',
  `state` longtext DEFAULT NULL,
  `format` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`group_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin ROW_FORMAT=DYNAMIC;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `trailkeep_checkpoint` VALUES ('shop',5,4,1120,'00000000/01DE55E9','2027-01-02 11:21:04.081871','2027-01-02 11:21:04.151648','{\"format\":1,\"revision\":4,\"cursor\":{\"seqno\":4,\"rba\":1120,\"file_identity\":\"212665648864118387-4-ed33042dd0d60c90\",\"last_record_hash\":14629241508458565524,\"given_up_below\":0},\"trail\":\"/srv/sample/dirdat/tr\",\"csn\":\"00000000/01DE55E9\",\"ids_at_csn\":[\"764\"],\"commit_time\":\"2027-01-02T11:21:04.081871Z\",\"expects_repeats\":false,\"rereading\":false,\"start\":{\"csn\":null,\"after_csn\":false,\"time\":null},\"next_history_seq\":11,\"next_exception_id\":4,\"totals\":{\"transactions\":8,\"changes\":8,\"skipped\":1,\"inserts\":9,\"updates\":2,\"deletes\":2,\"discarded\":1},\"written_at\":\"2027-01-02T11:21:04.151648Z\"}',1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `trailkeep_exceptions` (
  `group_name` varchar(255) NOT NULL,
  `id` bigint(20) NOT NULL,
  `recorded_at` datetime(6) DEFAULT NULL COMMENT 'trailkeep:timestamp(6) in UTC',
  `seqno` bigint(20) DEFAULT NULL,
  `rba` bigint(20) DEFAULT NULL,
  `csn` longtext DEFAULT NULL,
  `txid` longtext DEFAULT NULL,
  `source_table` longtext DEFAULT NULL,
  `target_table` longtext DEFAULT NULL,
  `map_number` bigint(20) DEFAULT NULL,
  `operation` longtext DEFAULT NULL,
  `error_number` longtext DEFAULT NULL,
  `message` longtext DEFAULT NULL,
  `images` longtext DEFAULT NULL,
  `excerpt` longblob DEFAULT NULL,
  `closed_at` datetime(6) DEFAULT NULL COMMENT 'trailkeep:timestamp(6) in UTC',
  `closed_by` longtext DEFAULT NULL,
  `format` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`group_name`,`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin ROW_FORMAT=DYNAMIC;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `trailkeep_exceptions` VALUES ('shop',1,'2027-01-02 11:21:03.722800',3,913,'00000000/01D85509','738','public.item','sample.item',0,'INSERT','12899','column name (varchar(5)): a value of 8 characters is too long','{\"before\":null,\"after\":{\"id\":\"3\",\"name\":\"too long\",\"price\":null,\"made\":null,\"photo\":null,\"ratio\":null,\"due\":null}}',0x460000823000004F3000000847470D0A544C0A0D3100000200053300000802F38A47E87173373400000F000D7572693A747261696C6B6565703600000D000B7472303030303030303033370000010138000004000000033200001033000004000000003B000004000000013300000F3000000B0009545241494C4B4545505A0000824701006B48000023450000410038AA0102F38A47E870F2F2000000000000000000010000035200000001004400003830000034010000020001020000240100000400000000020000040000000103000002000004000002000005000004000000000300000200005A01006B470102454800002E450000410207AA0202F38A47E870F2F20000000000000000000100010352000000017075626C69632E6974656D00440002073040000002010100000200010200000A010000060100000200010340000001E70007003E0030000269640084000000040000000C00000004000000040000000000000000FFFFFFFF0017000000000000000000000023000A544B01696E7465676572003D003200046E616D650040000000000000000000000000000000000000000000000000FFFFFFFF00190000000000000000000000220007544B017465787400460033000570726963650040000000320000003200000032000000320000000000000000FFFFFFFF06A4000200000000000000000022000F544B016E756D6572696328382C32290051003200046D61646500C0000000210000002100000021000000210000000000000000FFFFFFFF04A0000000000006000000000022001B544B0174696D657374616D7020776974682074696D65207A6F6E65003F0033000570686F746F0040000000000000000000000000000000000000000000000000FFFFFFFF00110004000000000000000000220008544B016279746561004A00330005726174696F008F000000080000001800000008000000080000000000000000FFFFFFFF02BD0000000000000000000000220013544B01646F75626C6520707265636973696F6E003C0031000364756500C00000000A0000000A0000000A0000000A0000000000000000FFFFFFFF043A0000000000020000000000220007544B01646174655A010245470100D348000024450C0041006F05FF02F38A47E870F2F200000000000000000000000003520000000100014400006F000000060000000000030001000C00000008746F6F206C6F6E6700020004FFFF000000030023FFFF313930302D30312D30313A30303A30303A30302E303030303030303030202B303000040004FFFF00000005000AFFFF00000000000000000006000CFFFF313930302D30312D30315400001C4C00001130303030303030302F3031443835353039360000033733386B00000C544B010000000000E9D9AC925A0100D3,NULL,NULL,1);
INSERT INTO `trailkeep_exceptions` VALUES ('shop',2,'2027-01-02 11:21:04.151291',4,913,'00000000/01DE55E9','764','public.item','sample.h_item',0,'INSERT',NULL,'skipped with `trailkeep skip`','{\"before\":null,\"after\":{\"id\":\"5\",\"name\":\"five\",\"price\":null,\"made\":null,\"photo\":null,\"ratio\":null,\"due\":\"2026-04-01\"}}',0x460000823000004F3000000847470D0A544C0A0D3100000200053300000802F38A47E87946733400000F000D7572693A747261696C6B6565703600000D000B7472303030303030303034370000010138000004000000043200001033000004000000003B000004000000013300000F3000000B0009545241494C4B4545505A0000824701006B48000023450000410038AA0102F38A47E878B7CF000000000000000000010000035200000001004400003830000034010000020001020000240100000400000000020000040000000103000002000004000002000005000004000000000300000200005A01006B470102454800002E450000410207AA0202F38A47E878B7CF0000000000000000000100010352000000017075626C69632E6974656D00440002073040000002010100000200010200000A010000060100000200010340000001E70007003E0030000269640084000000040000000C00000004000000040000000000000000FFFFFFFF0017000000000000000000000023000A544B01696E7465676572003D003200046E616D650040000000000000000000000000000000000000000000000000FFFFFFFF00190000000000000000000000220007544B017465787400460033000570726963650040000000320000003200000032000000320000000000000000FFFFFFFF06A4000200000000000000000022000F544B016E756D6572696328382C32290051003200046D61646500C0000000210000002100000021000000210000000000000000FFFFFFFF04A0000000000006000000000022001B544B0174696D657374616D7020776974682074696D65207A6F6E65003F0033000570686F746F0040000000000000000000000000000000000000000000000000FFFFFFFF00110004000000000000000000220008544B016279746561004A00330005726174696F008F000000080000001800000008000000080000000000000000FFFFFFFF02BD0000000000000000000000220013544B01646F75626C6520707265636973696F6E003C0031000364756500C00000000A0000000A0000000A0000000A0000000000000000FFFFFFFF043A0000000000020000000000220007544B01646174655A010245470100CF48000024450C0041006B05FF02F38A47E878B7CF00000000000000000000000003520000000100014400006B0000000600000000000500010008000000046669766500020004FFFF000000030023FFFF313930302D30312D30313A30303A30303A30302E303030303030303030202B303000040004FFFF00000005000AFFFF00000000000000000006000C0000323032362D30342D30315400001C4C00001130303030303030302F3031444535354539360000033736346B00000C544B010000000000CD2D88A95A0100CF,NULL,NULL,1);
INSERT INTO `trailkeep_exceptions` VALUES ('shop',3,'2027-01-02 11:21:04.151291',4,913,'00000000/01DE55E9','764','public.item','sample.item',0,'INSERT',NULL,'skipped with `trailkeep skip`','{\"before\":null,\"after\":{\"id\":\"5\",\"name\":\"five\",\"price\":null,\"made\":null,\"photo\":null,\"ratio\":null,\"due\":\"2026-04-01\"}}',0x460000823000004F3000000847470D0A544C0A0D3100000200053300000802F38A47E87946733400000F000D7572693A747261696C6B6565703600000D000B7472303030303030303034370000010138000004000000043200001033000004000000003B000004000000013300000F3000000B0009545241494C4B4545505A0000824701006B48000023450000410038AA0102F38A47E878B7CF000000000000000000010000035200000001004400003830000034010000020001020000240100000400000000020000040000000103000002000004000002000005000004000000000300000200005A01006B470102454800002E450000410207AA0202F38A47E878B7CF0000000000000000000100010352000000017075626C69632E6974656D00440002073040000002010100000200010200000A010000060100000200010340000001E70007003E0030000269640084000000040000000C00000004000000040000000000000000FFFFFFFF0017000000000000000000000023000A544B01696E7465676572003D003200046E616D650040000000000000000000000000000000000000000000000000FFFFFFFF00190000000000000000000000220007544B017465787400460033000570726963650040000000320000003200000032000000320000000000000000FFFFFFFF06A4000200000000000000000022000F544B016E756D6572696328382C32290051003200046D61646500C0000000210000002100000021000000210000000000000000FFFFFFFF04A0000000000006000000000022001B544B0174696D657374616D7020776974682074696D65207A6F6E65003F0033000570686F746F0040000000000000000000000000000000000000000000000000FFFFFFFF00110004000000000000000000220008544B016279746561004A00330005726174696F008F000000080000001800000008000000080000000000000000FFFFFFFF02BD0000000000000000000000220013544B01646F75626C6520707265636973696F6E003C0031000364756500C00000000A0000000A0000000A0000000A0000000000000000FFFFFFFF043A0000000000020000000000220007544B01646174655A010245470100CF48000024450C0041006B05FF02F38A47E878B7CF00000000000000000000000003520000000100014400006B0000000600000000000500010008000000046669766500020004FFFF000000030023FFFF313930302D30312D30313A30303A30303A30302E303030303030303030202B303000040004FFFF00000005000AFFFF00000000000000000006000C0000323032362D30342D30315400001C4C00001130303030303030302F3031444535354539360000033736346B00000C544B010000000000CD2D88A95A0100CF,NULL,NULL,1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `trailkeep_history_definitions` (
  `group_name` varchar(255) NOT NULL,
  `table_name` varchar(255) NOT NULL,
  `version` bigint(20) NOT NULL,
  `first_seq` bigint(20) DEFAULT NULL,
  `definition` longtext DEFAULT NULL,
  `format` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`group_name`,`table_name`,`version`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin ROW_FORMAT=DYNAMIC;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `trailkeep_history_definitions` VALUES ('shop','sample.h_item',1,1,'*+- Defgen version 4.0, Encoding UTF-8\n*\nCharacter set ID: UTF-8\nNational character set ID: UTF-16\nTimeZone: \n*\nDefinition for table public.item\nRecord length: 95\nSyskey: 0\nColumns: 6\nid    132     12 0  0 0 1 0      4      4      4 0 0 0 0 1 0 1  0   23    -1\n*trailkeep-1 type integer\nname   64      0 0  0 0 1 0      0      0      0 0 0 0 0 1 0 0  0   25    -1\n*trailkeep-1 type text\nprice  64     50 0  0 0 1 0     50     50     50 0 0 0 0 1 0 0  2 1700    -1\n*trailkeep-1 type numeric(8,2)\nmade  192     33 0  0 0 1 0     33     33     33 0 6 0 0 1 0 0  0 1184    -1\n*trailkeep-1 type timestamp with time zone\nphoto  64      0 0  0 0 1 0      0      0      0 0 0 0 0 1 0 0  4   17    -1\n*trailkeep-1 type bytea\nratio 143     24 0  0 0 1 0      8      8      8 0 0 0 0 1 0 0  0  701    -1\n*trailkeep-1 type double precision\nEnd of definition\n',1);
INSERT INTO `trailkeep_history_definitions` VALUES ('shop','sample.h_item',2,7,'*+- Defgen version 4.0, Encoding UTF-8\n*\nCharacter set ID: UTF-8\nNational character set ID: UTF-16\nTimeZone: \n*\nDefinition for table public.item\nRecord length: 105\nSyskey: 0\nColumns: 7\nid    132     12 0  0 0 1 0      4      4      4 0 0 0 0 1 0 1  0   23    -1\n*trailkeep-1 type integer\nname   64      0 0  0 0 1 0      0      0      0 0 0 0 0 1 0 0  0   25    -1\n*trailkeep-1 type text\nprice  64     50 0  0 0 1 0     50     50     50 0 0 0 0 1 0 0  2 1700    -1\n*trailkeep-1 type numeric(8,2)\nmade  192     33 0  0 0 1 0     33     33     33 0 6 0 0 1 0 0  0 1184    -1\n*trailkeep-1 type timestamp with time zone\nphoto  64      0 0  0 0 1 0      0      0      0 0 0 0 0 1 0 0  4   17    -1\n*trailkeep-1 type bytea\nratio 143     24 0  0 0 1 0      8      8      8 0 0 0 0 1 0 0  0  701    -1\n*trailkeep-1 type double precision\ndue   192     10 0  0 0 1 0     10     10     10 0 2 0 0 1 0 0  0 1082    -1\n*trailkeep-1 type date\nEnd of definition\n',1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `trailkeep_history_prunings` (
  `group_name` varchar(255) NOT NULL,
  `table_name` varchar(255) NOT NULL,
  `last_seq` bigint(20) DEFAULT NULL,
  `csn` longtext DEFAULT NULL,
  `latest_commit` datetime(6) DEFAULT NULL COMMENT 'trailkeep:timestamp(6) in UTC',
  `resealed_seq` bigint(20) DEFAULT NULL,
  `first_entry` bigint(20) DEFAULT NULL,
  `format` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`group_name`,`table_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin ROW_FORMAT=DYNAMIC;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `trailkeep_history_prunings` VALUES ('shop','sample.h_item',4,'00000000/01D84809','2027-01-02 11:21:03.351621',6,5,1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `trailkeep_history_seals` (
  `group_name` varchar(255) NOT NULL,
  `number` bigint(20) NOT NULL,
  `kind` longtext DEFAULT NULL,
  `table_name` longtext DEFAULT NULL,
  `first_seq` bigint(20) DEFAULT NULL,
  `last_seq` bigint(20) DEFAULT NULL,
  `row_count` bigint(20) DEFAULT NULL,
  `latest_time` datetime(6) DEFAULT NULL COMMENT 'trailkeep:timestamp(6) in UTC',
  `detail` longtext DEFAULT NULL,
  `digest` longtext DEFAULT NULL,
  `keyed` bigint(20) DEFAULT NULL,
  `link` longtext DEFAULT NULL,
  `format` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`group_name`,`number`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin ROW_FORMAT=DYNAMIC;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `trailkeep_history_seals` VALUES ('shop',1,'definition','sample.h_item',1,0,0,'1970-01-01 00:00:00.000000','version 1','95aab23ab2cd8e17a7ff4e03ec8150c1489fff55349c8c3e4f882184d3737d3d',1,'5e948dc2668315a206c5bb5fcb10716ddfbc1fe9cd5a465ae6ccbbeeba4ae007',1);
INSERT INTO `trailkeep_history_seals` VALUES ('shop',2,'rows','sample.h_item',1,6,6,'2027-01-02 11:21:03.428846','CSN 00000000/01D84790 to 00000000/01D84918','2dfc441717bb240ae0c750e2feffe47fe6e8363c7d36ffe195ee04d77f75ad69',1,'5e904fe1d5cc9a406e1fe0f0b6c36f3d69c45ac96ea4de6adc2bd45b4441fe4a',1);
INSERT INTO `trailkeep_history_seals` VALUES ('shop',3,'definition','sample.h_item',7,0,0,'1970-01-01 00:00:00.000000','version 2','dff6787e48b6bba855c44c3ab9c9af2c155d0050504f63ed4ce6e38d74f2de7e',1,'87029bd98e64d92c47069a7bf4786c71bb41b62021f2bc06fc3afad20fb84ca7',1);
INSERT INTO `trailkeep_history_seals` VALUES ('shop',4,'rows','sample.h_item',7,10,4,'2027-01-02 11:21:03.572722','CSN 00000000/01D853F8 to 00000000/01D85509','2c357480d470d9ba4e4590ecb594b1d4d77b5e6de18b4eb145476a3f47c8edc8',1,'d8174dc3d065d6a47a6de4adc380de67de284584b32b59a140cb7bc0d7052bc7',1);
INSERT INTO `trailkeep_history_seals` VALUES ('shop',5,'baseline','sample.h_item',3,4,2,'2027-01-02 11:21:03.351621','CSN 00000000/01D84790 to 00000000/01D84809','c948165287ff6f0d6ae3c25d4d5c6b55fd74a72c40158d15b0d9fa77367b4189',1,'cfa3b049315b654acd08babc0e4a4c44a6cced6a9ba7f56053f65f334e0e4e0f',1);
INSERT INTO `trailkeep_history_seals` VALUES ('shop',6,'baseline','sample.h_item',5,6,2,'2027-01-02 11:21:03.428846','CSN 00000000/01D84879 to 00000000/01D84918','e20ebedd825e877e098a59c415d71fd08fc00670e05262976c11bfb69d2a794a',1,'7cfcd5907514a81a011adc5381210af3aaeae956cbb12de6ec9292345d050ab2',1);
INSERT INTO `trailkeep_history_seals` VALUES ('shop',7,'prune','sample.h_item',0,4,4,'2027-01-02 11:21:03.942729','up to CSN 00000000/01D84809 and 2027-01-02T11:21:03.351621Z','8ddae9428a9aa6bdc1b037cb1b91e1c3afefa7ce64d561d55f1f9f58d1839f72',1,'0671b6bfbd6cb6c8dcc7b1aaf73276ef4f213b24fce8b12622b9e5344722b848',1);
INSERT INTO `trailkeep_history_seals` VALUES ('shop',8,'skip','',0,0,0,'2027-01-02 11:21:04.150350','from file 3, RBA 1297 to file 4, RBA 1120','',1,'337953b83839a8852e8521ffc24394b6a2c7960a703776ed0e7a3acd8c01178f',1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `trailkeep_history_tables` (
  `table_name` varchar(255) NOT NULL,
  `group_name` varchar(255) DEFAULT NULL,
  `source_table` longtext DEFAULT NULL,
  `format` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`table_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin ROW_FORMAT=DYNAMIC;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `trailkeep_history_tables` VALUES ('sample.h_item','shop','public.item',1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `trailkeep_history_views` (
  `table_name` varchar(255) NOT NULL,
  `view_schema` longtext DEFAULT NULL,
  `view_stem` longtext DEFAULT NULL,
  `version` bigint(20) DEFAULT NULL,
  `format` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`table_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin ROW_FORMAT=DYNAMIC;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `trailkeep_history_views` VALUES ('sample.h_item','sample','h_item',2,1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `trailkeep_instantiation` (
  `source_table` varchar(255) NOT NULL,
  `target_table` varchar(255) NOT NULL,
  `csn` longtext DEFAULT NULL,
  `set_at` datetime(6) DEFAULT NULL COMMENT 'trailkeep:timestamp(6) in UTC',
  `format` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`source_table`,`target_table`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin ROW_FORMAT=DYNAMIC;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `trailkeep_instantiation` VALUES ('public.paper','paper','0/1DE6920','2027-01-02 11:21:04.298285',1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `trailkeep_maps` (
  `group_name` varchar(255) NOT NULL,
  `source_table` varchar(255) NOT NULL,
  `target_table` varchar(255) NOT NULL,
  `range_number` bigint(20) NOT NULL,
  `range_count` bigint(20) DEFAULT NULL,
  `range_columns` longtext DEFAULT NULL,
  `managed` bigint(20) DEFAULT NULL,
  `split_at` longtext DEFAULT NULL,
  `format` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`group_name`,`source_table`,`target_table`,`range_number`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin ROW_FORMAT=DYNAMIC;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `trailkeep_maps` VALUES ('shop','public.item','h_item',1,1,'',1,'',1);
INSERT INTO `trailkeep_maps` VALUES ('shop','public.item','item',1,1,'',0,'',1);
INSERT INTO `trailkeep_maps` VALUES ('shop','public.paper','paper',1,1,'',0,'',1);
/*!50001 DROP VIEW IF EXISTS `h_item_current`*/;
/*!50001 SET @saved_cs_client          = @@character_set_client */;
/*!50001 SET @saved_cs_results         = @@character_set_results */;
/*!50001 SET @saved_col_connection     = @@collation_connection */;
/*!50001 SET character_set_client      = utf8mb4 */;
/*!50001 SET character_set_results     = utf8mb4 */;
/*!50001 SET collation_connection      = utf8mb4_nopad_bin */;
/*!50001 CREATE ALGORITHM=UNDEFINED */
/*!50001 VIEW `h_item_current` AS select `h_item_versions`.`_valid_from` AS `_valid_from`,`h_item_versions`.`_from_csn` AS `_from_csn`,`h_item_versions`.`_unknown` AS `_unknown`,`h_item_versions`.`id` AS `id`,`h_item_versions`.`name` AS `name`,`h_item_versions`.`price` AS `price`,`h_item_versions`.`made` AS `made`,`h_item_versions`.`photo` AS `photo`,`h_item_versions`.`ratio` AS `ratio`,`h_item_versions`.`due` AS `due` from `h_item_versions` where coalesce((select case when `h`.`_op` = 'gap' then ~0 + octet_length(concat('use trailkeep asof, because the history ends in a gap',`h`.`_op`)) else 0 end from `h_item` `h` where `h`.`_seq` = (select max(`h_item`.`_seq`) from `h_item` where `h_item`.`id` is null and `h_item`.`_op` in ('truncate','load','gap') and `h_item`.`_op` <> 'truncate')),0) = 0 and `h_item_versions`.`_to_seq` is null */;
/*!50001 SET character_set_client      = @saved_cs_client */;
/*!50001 SET character_set_results     = @saved_cs_results */;
/*!50001 SET collation_connection      = @saved_col_connection */;
/*!50001 DROP VIEW IF EXISTS `h_item_versions`*/;
/*!50001 SET @saved_cs_client          = @@character_set_client */;
/*!50001 SET @saved_cs_results         = @@character_set_results */;
/*!50001 SET @saved_col_connection     = @@collation_connection */;
/*!50001 SET character_set_client      = utf8mb4 */;
/*!50001 SET character_set_results     = utf8mb4 */;
/*!50001 SET collation_connection      = utf8mb4_nopad_bin */;
/*!50001 CREATE ALGORITHM=UNDEFINED */
/*!50001 VIEW `h_item_versions` AS with recursive _events as (select `h`.`_seq` AS `seq`,`h`.`_csn` AS `csn`,`h`.`_txid` AS `txid`,`h`.`_commit_time` AS `committed`,case when `h`.`_seq` >= 1 and coalesce(locate('"id"',`h`.`_absent`),0) = 0 or `p`.`_seq` is null then `h`.`id` else `p`.`id` end AS `k0`,case when `h`.`_op` in ('truncate','load') then 'T' when `h`.`_op` = 'delete' then 'D' when `h`.`_op` <> 'update' then 'I' when `p`.`_seq` is null or `h`.`_seq` < 1 or coalesce(locate('"id"',`h`.`_absent`),0) <> 0 or `p`.`_seq` < 1 or coalesce(locate('"id"',`p`.`_absent`),0) <> 0 or `h`.`id` <=> `p`.`id` then 'U' when `h`.`_image` = 'before' then 'O' else 'A' end AS `kind`,sum(case when `h`.`_op` in ('truncate','load') then 1 else 0 end) over ( order by `h`.`_seq`) AS `era`,`h`.`_commit_time` AS `clock` from (`h_item` `h` left join `h_item` `p` on(`p`.`_seq` = `h`.`_seq` + case when `h`.`_image` = 'before' then 1 else -1 end and `h`.`_op` = 'update' and `p`.`_op` = 'update' and `p`.`_image` <> `h`.`_image` and `p`.`_commit_time` = `h`.`_commit_time`)) where `h`.`_op` <> 'gap'), _openings as (select `_events`.`seq` AS `seq`,`_events`.`kind` AS `kind`,`_events`.`era` AS `era`,`_events`.`clock` AS `clock`,`_events`.`k0` AS `k0`,lead(`_events`.`seq`,1) over ( partition by `_events`.`era`,`_events`.`k0` order by `_events`.`seq`) AS `next_seq`,case when 1 = 1 and (`_events`.`kind` = 'I' or `_events`.`kind` = 'A' and sum(case when `_events`.`kind` in ('O','D') then 1 else 0 end) over ( partition by `_events`.`era`,`_events`.`k0`,`_events`.`csn`,`_events`.`txid`,`_events`.`committed` order by `_events`.`seq` desc) = 0) then 1 else 0 end AS `opens` from `_events` where `_events`.`kind` <> 'T'), _queues as (select `o`.`seq` AS `seq`,`o`.`kind` AS `kind`,`o`.`era` AS `era`,`o`.`clock` AS `clock`,`o`.`k0` AS `k0`,sum(`o`.`opens`) over ( partition by `o`.`era`,`o`.`k0` order by `o`.`seq`) AS `queue`,min(case when `o`.`opens` = 1 then `o`.`seq` end) over ( partition by `o`.`era`,`o`.`k0` order by `o`.`seq` desc rows between  unbounded  preceding  and 1 preceding ) AS `replaced_seq`,min(case when `o`.`opens` = 1 then `o`.`clock` end) over ( partition by `o`.`era`,`o`.`k0` order by `o`.`seq` desc rows between  unbounded  preceding  and 1 preceding ) AS `replaced_at`,case when 1 = 1 and `b`.`_image` = 'before' and (`a`.`_seq` >= 1 and coalesce(locate('"id"',`a`.`_absent`),0) = 0 and `b`.`_seq` >= 1 and coalesce(locate('"id"',`b`.`_absent`),0) = 0 and !(`a`.`id` <=> `b`.`id`) or `a`.`_seq` >= 1 and coalesce(locate('"name"',`a`.`_absent`),0) = 0 and `b`.`_seq` >= 1 and coalesce(locate('"name"',`b`.`_absent`),0) = 0 and !(`a`.`name` <=> `b`.`name`) or `a`.`_seq` >= 1 and coalesce(locate('"price"',`a`.`_absent`),0) = 0 and `b`.`_seq` >= 1 and coalesce(locate('"price"',`b`.`_absent`),0) = 0 and !(`a`.`price` <=> `b`.`price`) or `a`.`_seq` >= 1 and coalesce(locate('"made"',`a`.`_absent`),0) = 0 and `b`.`_seq` >= 1 and coalesce(locate('"made"',`b`.`_absent`),0) = 0 and !(`a`.`made` <=> `b`.`made`) or `a`.`_seq` >= 1 and coalesce(locate('"photo"',`a`.`_absent`),0) = 0 and `b`.`_seq` >= 1 and coalesce(locate('"photo"',`b`.`_absent`),0) = 0 and !(`a`.`photo` <=> `b`.`photo`) or `a`.`_seq` >= 1 and coalesce(locate('"ratio"',`a`.`_absent`),0) = 0 and `b`.`_seq` >= 1 and coalesce(locate('"ratio"',`b`.`_absent`),0) = 0 and !(`a`.`ratio` <=> `b`.`ratio`) or `a`.`_seq` >= 7 and coalesce(locate('"due"',`a`.`_absent`),0) = 0 and `b`.`_seq` >= 7 and coalesce(locate('"due"',`b`.`_absent`),0) = 0 and !(`a`.`due` <=> `b`.`due`)) then 1 else 0 end AS `meets_stranger` from ((`_openings` `o` left join `h_item` `a` on(`a`.`_seq` = case when `o`.`kind` = 'A' and `o`.`opens` = 0 then `o`.`seq` end)) left join `h_item` `b` on(`b`.`_seq` = case when `o`.`kind` = 'A' and `o`.`opens` = 0 then `o`.`next_seq` end))), _counts as (select `q`.`seq` AS `seq`,`q`.`kind` AS `kind`,`q`.`era` AS `era`,`q`.`clock` AS `clock`,`q`.`k0` AS `k0`,`q`.`queue` AS `queue`,`q`.`replaced_seq` AS `replaced_seq`,`q`.`replaced_at` AS `replaced_at`,`q`.`meets_stranger` AS `meets_stranger`,sum(case when `q`.`kind` in ('I','A') then 1 else 0 end) over ( partition by `q`.`era`,`q`.`k0`,`q`.`queue` order by `q`.`seq`) AS `came`,sum(case when `q`.`kind` in ('O','D') then 1 else 0 end) over ( partition by `q`.`era`,`q`.`k0`,`q`.`queue` order by `q`.`seq`) AS `went` from `_queues` `q`), _places as (select `_counts`.`seq` AS `seq`,`_counts`.`kind` AS `kind`,`_counts`.`era` AS `era`,`_counts`.`clock` AS `clock`,`_counts`.`k0` AS `k0`,`_counts`.`queue` AS `queue`,`_counts`.`replaced_seq` AS `replaced_seq`,`_counts`.`replaced_at` AS `replaced_at`,case when `_counts`.`kind` in ('O','D') then `_counts`.`went` when `_counts`.`kind` = 'U' then `_counts`.`went` + 1 else `_counts`.`came` + max(case when `_counts`.`kind` in ('O','D') then `_counts`.`went` - `_counts`.`came` when `_counts`.`kind` = 'U' then `_counts`.`went` - `_counts`.`came` + 1 when `_counts`.`meets_stranger` = 1 and `_counts`.`came` - `_counts`.`went` < 2 then `_counts`.`went` - `_counts`.`came` + 2 else 0 end) over ( partition by `_counts`.`era`,`_counts`.`k0`,`_counts`.`queue` order by `_counts`.`seq`) end AS `place` from `_counts`), _stays as (select `_places`.`seq` AS `seq`,`_places`.`kind` AS `kind`,`_places`.`era` AS `era`,`_places`.`clock` AS `clock`,`_places`.`replaced_seq` AS `replaced_seq`,`_places`.`replaced_at` AS `replaced_at`,first_value(`_places`.`seq`) over ( partition by `_places`.`era`,`_places`.`k0`,`_places`.`queue`,`_places`.`place` order by `_places`.`seq`) AS `stay`,first_value(`_places`.`kind`) over ( partition by `_places`.`era`,`_places`.`k0`,`_places`.`queue`,`_places`.`place` order by `_places`.`seq`) AS `entered` from `_places`), _moves as (select `_stays`.`seq` + 1 AS `stay`,`_stays`.`stay` AS `earlier_stay`,`_stays`.`entered` AS `entered` from `_stays` where `_stays`.`kind` = 'O'), _lineage as (select `_moves`.`stay` AS `stay`,`_moves`.`earlier_stay` AS `life` from `_moves` where `_moves`.`entered` <> 'A' union all select `m`.`stay` AS `stay`,`l`.`life` AS `life` from (`_lineage` `l` join `_moves` `m` on(`m`.`earlier_stay` = `l`.`stay`))), _truncates as (select `_events`.`era` AS `era`,min(`_events`.`seq`) AS `seq`,min(`_events`.`clock`) AS `clock` from `_events` where `_events`.`kind` = 'T' group by `_events`.`era`), _traced as (select `both_kinds`.`seq` AS `seq`,`both_kinds`.`kind` AS `kind`,`both_kinds`.`era` AS `era`,`both_kinds`.`clock` AS `clock`,`both_kinds`.`replaced_seq` AS `replaced_seq`,`both_kinds`.`replaced_at` AS `replaced_at`,first_value(`both_kinds`.`life`) over ( partition by `both_kinds`.`stay` order by `both_kinds`.`seq`) AS `life` from (select `_stays`.`seq` AS `seq`,`_stays`.`kind` AS `kind`,`_stays`.`era` AS `era`,`_stays`.`clock` AS `clock`,`_stays`.`replaced_seq` AS `replaced_seq`,`_stays`.`replaced_at` AS `replaced_at`,`_stays`.`stay` AS `stay`,`_stays`.`stay` AS `life` from `_stays` union all select 0 AS `0`,NULL AS `NULL`,NULL AS `NULL`,NULL AS `NULL`,NULL AS `NULL`,NULL AS `NULL`,`_lineage`.`stay` AS `stay`,`_lineage`.`life` AS `life` from `_lineage`) `both_kinds`), _lives as (select `s`.`seq` AS `seq`,`s`.`kind` AS `kind`,`s`.`life` AS `life`,coalesce(lead(`s`.`seq`,1) over ( partition by `s`.`life` order by `s`.`seq`),`s`.`replaced_seq`,`t`.`seq`) AS `to_seq`,max(`s`.`clock`) over ( partition by `s`.`life` order by `s`.`seq`) AS `valid_from`,coalesce(lead(`s`.`clock`,1) over ( partition by `s`.`life` order by `s`.`seq`),`s`.`replaced_at`,`t`.`clock`) AS `valid_to`,max(case when `h`.`_seq` >= 1 and coalesce(locate('"id"',`h`.`_absent`),0) = 0 then `s`.`seq` end) over ( partition by `s`.`life` order by `s`.`seq`) AS `s0`,max(case when `h`.`_seq` >= 1 and coalesce(locate('"name"',`h`.`_absent`),0) = 0 then `s`.`seq` end) over ( partition by `s`.`life` order by `s`.`seq`) AS `s1`,max(case when `h`.`_seq` >= 1 and coalesce(locate('"price"',`h`.`_absent`),0) = 0 then `s`.`seq` end) over ( partition by `s`.`life` order by `s`.`seq`) AS `s2`,max(case when `h`.`_seq` >= 1 and coalesce(locate('"made"',`h`.`_absent`),0) = 0 then `s`.`seq` end) over ( partition by `s`.`life` order by `s`.`seq`) AS `s3`,max(case when `h`.`_seq` >= 1 and coalesce(locate('"photo"',`h`.`_absent`),0) = 0 then `s`.`seq` end) over ( partition by `s`.`life` order by `s`.`seq`) AS `s4`,max(case when `h`.`_seq` >= 1 and coalesce(locate('"ratio"',`h`.`_absent`),0) = 0 then `s`.`seq` end) over ( partition by `s`.`life` order by `s`.`seq`) AS `s5`,max(case when `h`.`_seq` >= 7 and coalesce(locate('"due"',`h`.`_absent`),0) = 0 then `s`.`seq` end) over ( partition by `s`.`life` order by `s`.`seq`) AS `s6` from ((`_traced` `s` join `h_item` `h` on(`h`.`_seq` = `s`.`seq`)) left join `_truncates` `t` on(`t`.`era` = `s`.`era` + 1)) where `s`.`seq` > 0), _checked as (select `v`.`seq` AS `seq`,`v`.`kind` AS `kind`,`v`.`life` AS `life`,`v`.`to_seq` AS `to_seq`,`v`.`valid_from` AS `valid_from`,`v`.`valid_to` AS `valid_to`,`v`.`s0` AS `s0`,`v`.`s1` AS `s1`,`v`.`s2` AS `s2`,`v`.`s3` AS `s3`,`v`.`s4` AS `s4`,`v`.`s5` AS `s5`,`v`.`s6` AS `s6`,sum(case when `v`.`kind` = 'A' and `v`.`life` = `v`.`seq` then ~0 + octet_length(concat('use trailkeep asof, because a row has had more keys than max_recursive_iterations',`h`.`_op`)) else 0 end) over () AS `doubts` from (`_lives` `v` join `h_item` `h` on(`h`.`_seq` = `v`.`seq`)))select `v`.`life` AS `_row`,`v`.`valid_from` AS `_valid_from`,case when case when `g`.`since_csn` is not null and (`z`.`_seq` is null or `z`.`_csn` > `g`.`since_csn`) then `g`.`since_time` else `v`.`valid_to` end < `v`.`valid_from` then `v`.`valid_from` else case when `g`.`since_csn` is not null and (`z`.`_seq` is null or `z`.`_csn` > `g`.`since_csn`) then `g`.`since_time` else `v`.`valid_to` end end AS `_valid_to`,`h`.`_csn` AS `_from_csn`,case when `g`.`since_csn` is not null and (`z`.`_seq` is null or `z`.`_csn` > `g`.`since_csn`) then `g`.`since_csn` else `z`.`_csn` end AS `_to_csn`,`v`.`seq` AS `_from_seq`,`v`.`to_seq` AS `_to_seq`,nullif(substr(concat(case when `v`.`s0` is null then ',id' else '' end,case when `v`.`s1` is null then ',name' else '' end,case when `v`.`s2` is null then ',price' else '' end,case when `v`.`s3` is null then ',made' else '' end,case when `v`.`s4` is null then ',photo' else '' end,case when `v`.`s5` is null then ',ratio' else '' end,case when `v`.`s6` is null then ',due' else '' end),2),'') AS `_unknown`,case when `v`.`s0` = `v`.`seq` then `h`.`id` else (select `c`.`id` from `h_item` `c` where `c`.`_seq` = `v`.`s0`) end AS `id`,case when `v`.`s1` = `v`.`seq` then `h`.`name` else (select `c`.`name` from `h_item` `c` where `c`.`_seq` = `v`.`s1`) end AS `name`,case when `v`.`s2` = `v`.`seq` then `h`.`price` else (select `c`.`price` from `h_item` `c` where `c`.`_seq` = `v`.`s2`) end AS `price`,case when `v`.`s3` = `v`.`seq` then `h`.`made` else (select `c`.`made` from `h_item` `c` where `c`.`_seq` = `v`.`s3`) end AS `made`,case when `v`.`s4` = `v`.`seq` then `h`.`photo` else (select `c`.`photo` from `h_item` `c` where `c`.`_seq` = `v`.`s4`) end AS `photo`,case when `v`.`s5` = `v`.`seq` then `h`.`ratio` else (select `c`.`ratio` from `h_item` `c` where `c`.`_seq` = `v`.`s5`) end AS `ratio`,case when `v`.`s6` = `v`.`seq` then `h`.`due` else (select `c`.`due` from `h_item` `c` where `c`.`_seq` = `v`.`s6`) end AS `due` from (((`_checked` `v` join `h_item` `h` on(`h`.`_seq` = `v`.`seq`)) left join `h_item` `z` on(`z`.`_seq` = `v`.`to_seq`)) left join (select min(case when `m`.`_op` = 'gap' then substr(`m`.`_txid`,7,17) else `p`.`_csn` end) AS `since_csn`,min(case when `m`.`_op` = 'gap' then `m`.`_commit_time` else `p`.`_commit_time` end) AS `since_time`,coalesce(min(case when `m`.`_op` = 'gap' then substr(`m`.`_txid`,26) end),'the table was loaded again') AS `cause`,min(case when `m`.`_op` = 'gap' then `m`.`_seq` end) AS `gap_seq`,max(case when `m`.`_op` = 'load' then `m`.`_seq` end) AS `load_seq`,max(case when `m`.`_op` = 'load' then `m`.`_csn` end) AS `load_csn`,max(case when `m`.`_op` = 'load' then `m`.`_commit_time` end) AS `load_time`,`m`.`first_seq` AS `first_seq` from ((select `h`.`_seq` AS `_seq`,`h`.`_op` AS `_op`,`h`.`_csn` AS `_csn`,`h`.`_txid` AS `_txid`,`h`.`_commit_time` AS `_commit_time`,(select `e`.`_seq` from `h_item` `e` where `e`.`_seq` < `h`.`_seq` order by `e`.`_seq` desc limit 1) AS `previous`,coalesce(max(case when `h`.`_op` = 'load' then `h`.`_seq` end) over ( order by `h`.`_seq` rows between  unbounded  preceding  and 1 preceding ),0) AS `first_seq` from `h_item` `h` where `h`.`id` is null and `h`.`_op` in ('truncate','load','gap') and `h`.`_op` <> 'truncate') `m` left join `h_item` `p` on(`p`.`_seq` = `m`.`previous`)) group by `m`.`first_seq`) `g` on(`g`.`since_csn` is not null and `v`.`seq` > `g`.`first_seq` and (`g`.`load_seq` is null or `v`.`seq` < `g`.`load_seq`))) where (`g`.`since_csn` is null or `h`.`_csn` <= `g`.`since_csn`) and `v`.`doubts` = 0 and `v`.`kind` not in ('O','D') and (`z`.`_seq` is null or `z`.`_commit_time` <> `h`.`_commit_time` or coalesce(`z`.`_csn`,'') <> coalesce(`h`.`_csn`,'') or coalesce(`z`.`_txid`,'') <> coalesce(`h`.`_txid`,'')) */;
/*!50001 SET character_set_client      = @saved_cs_client */;
/*!50001 SET character_set_results     = @saved_cs_results */;
/*!50001 SET collation_connection      = @saved_col_connection */;
