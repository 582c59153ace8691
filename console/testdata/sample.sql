-- A small help centre. A vector says how far an article is about money, returns,
-- delivery, accounts and damage.
CREATE TABLE articles (id int PRIMARY KEY, title text, body text, lang text, views int, topics vector(5));
CREATE INDEX ON articles USING bm25 (title, body);
CREATE INDEX ON articles USING hnsw (topics vector_cosine_ops);
INSERT INTO articles VALUES
  (1, 'How to ask for a refund', 'Open the order and choose Return. We send the refund once the parcel is back with us.', 'en', 9120, '[0.7,0.7,0.1,0.1,0]'),
  (2, 'Still waiting for your money?', 'Banks can take five working days to put a payment back on your card.', 'en', 4310, '[0.9,0.4,0.3,0,0]'),
  (3, 'Why is my refund late?', 'A refund is late when the return has not reached our warehouse yet.', 'en', 6875, '[0.8,0.5,0.4,0,0]'),
  (4, 'Late parcels', 'Storms and holidays can make a delivery late. Track it from your order page.', 'en', 7702, '[0,0.1,1,0.1,0]'),
  (5, '환불이 늦어지는 경우', '카드사에 따라 환불 처리에 영업일 기준 5일까지 걸릴 수 있습니다.', 'ko', 3054, '[0.85,0.45,0.33,0.05,0]'),
  (6, 'Gift cards', 'A gift card never expires, but it cannot be swapped for cash or a refund.', 'en', 1288, '[0.8,0.1,0,0.5,0]'),
  (7, 'Something arrived broken', 'Send us a photo within 30 days, and pick a new one or a refund.', 'en', 2941, '[0.3,0.4,0.3,0,0.9]'),
  (8, 'Late payment fees', 'If you pay in instalments, a late payment costs 2% of what is due.', 'en', 860, '[0.9,0,0,0.5,0]'),
  (9, '배송 지연 안내', '연휴에는 배송이 하루나 이틀 늦을 수 있습니다.', 'ko', 2210, '[0,0,1,0,0.05]'),
  (10, 'Reset your password', 'Choose Forgot password on the login page, and follow the link that we mail you.', 'en', 11450, '[0,0,0,1,0]'),
  (11, 'Print a return label', 'Labels are free. Tape one over the old address and drop the box at any post office.', 'en', 5033, '[0.1,0.9,0.5,0,0]'),
  (12, '돈을 돌려받고 싶어요', '주문 내역에서 반품을 신청하면 결제한 금액을 돌려드립니다.', 'ko', 4187, '[0.7,0.7,0.15,0.05,0]');
