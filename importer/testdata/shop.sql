/*M!999999\- enable the sandbox mode */
-- A dump with something from each of MySQL, MariaDB, TiDB and phpMyAdmin.
/*!50503 SET NAMES utf8mb4 */;
/*!40103 SET TIME_ZONE='+09:00' */;
/*!40101 SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='NO_AUTO_VALUE_ON_ZERO' */;
CREATE DATABASE /*!32312 IF NOT EXISTS*/ `shop` /*!40100 DEFAULT CHARACTER SET utf8mb4 */;
USE `shop`;

DROP TABLE IF EXISTS `cheap`;
/*!50001 CREATE TABLE `cheap` (`id` tinyint NOT NULL) ENGINE=MyISAM */;

DROP TABLE IF EXISTS `Items`;
CREATE TABLE `Items` (
  `id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `maker` int(11) DEFAULT NULL,
  `Name` varchar(20) CHARACTER SET euckr COLLATE euckr_korean_ci NOT NULL DEFAULT '' COMMENT 'what it''s called',
  `price` decimal(8,2) NOT NULL DEFAULT '0.00' CHECK (`price` >= 0),
  `double_price` decimal(9,2) GENERATED ALWAYS AS (`price` * 2) VIRTUAL,
  `size` enum('S','L') DEFAULT 'S',
  `made` datetime NOT NULL DEFAULT '0000-00-00 00:00:00',
  `seen` timestamp(3) NULL DEFAULT current_timestamp(3) ON UPDATE current_timestamp(3),
  `flags` bit(8) DEFAULT b'101',
  `photo` blob,
  `serial` bigint unsigned DEFAULT NULL,
  `extra` longtext CHECK (json_valid(`extra`)),
  `v` vector(2),
  PRIMARY KEY (`id`) /*T![clustered_index] CLUSTERED */,
  UNIQUE KEY `name` (`Name`(10)),
  KEY `by_price` (`price` DESC) USING BTREE,
  FULLTEXT KEY `words` (`Name`),
  VECTOR INDEX `near`((VEC_COSINE_DISTANCE(`v`))),
  CONSTRAINT `made_by` FOREIGN KEY (`maker`) REFERENCES `makers` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB AUTO_INCREMENT=50 DEFAULT CHARSET=euckr COMMENT='things';

LOCK TABLES `Items` WRITE;
/*!40000 ALTER TABLE `Items` DISABLE KEYS */;
INSERT INTO `Items` VALUES
(1,1,'사과 \'a\';\\ ''b''',1.50,DEFAULT,'L','2024-03-01 10:00:00','2024-03-01 09:00:00',b'11',0x00FF,18446744073709551615,'{\"a\": 1}','[1,0]'),
(2,NULL,_utf8mb4'pear',20,40,'','0000-00-00 00:00:00',NULL,_binary '\n',_binary 'a\0',1,NULL,0x0000803F00000040);
REPLACE INTO `Items` (`id`, `name`, `made`, `photo`, `seen`) VALUES (3, CONCAT('fi', 'g'), '2024-01-01', UNHEX('AB'), NULL);
UNLOCK TABLES;

CREATE TABLE `makers` (`id` int NOT NULL, `spot` point /*!80003 SRID 4326 */, `e` vector(2) NOT NULL, SPATIAL KEY `at` (`spot`),
  VECTOR KEY `e` (`e`) `M`='8' `DISTANCE`='cosine') /*!50100 PARTITION BY HASH (`id`) PARTITIONS 2 */;
INSERT INTO `makers` VALUES (1,NULL,VEC_FromText('[3,4]'));
ALTER TABLE `makers` ADD PRIMARY KEY (`id`);
ALTER TABLE `makers` MODIFY `id` int NOT NULL AUTO_INCREMENT, AUTO_INCREMENT=2;

DELIMITER ;;
/*!50003 CREATE*/ /*!50017 DEFINER=`root`@`localhost`*/ /*!50003 TRIGGER `audit` AFTER INSERT ON `Items` FOR EACH ROW BEGIN
  INSERT INTO log VALUES ('it;s'); END */;;
DELIMITER $$
CREATE PROCEDURE tidy() BEGIN DELETE FROM makers; END$$
DELIMITER ;

/*!50001 DROP TABLE IF EXISTS `cheap`*/;
/*!50001 CREATE ALGORITHM=UNDEFINED */
/*!50013 DEFINER=`root`@`localhost` SQL SECURITY DEFINER */
/*!50001 VIEW `cheap` AS select `i`.`id` AS `id`,concat(`i`.`id`,'/',ifnull(`m`.`id`,0)) AS `Pair`,round(`i`.`id` / 2, 1) AS `half`
  from (`shop`.`Items` `i` join `makers` `m`) where ((`i`.`maker` = `m`.`id`) and `i`.`price`) order by `i`.`id` desc limit 0,5 */;
CREATE VIEW sounds AS SELECT soundex(name) FROM Items;
