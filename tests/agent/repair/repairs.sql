-- Pairs of a query as a model wrote it and the one that it must become, on the tables of conftest.py.

SELECT o.name FROM orders AS o JOIN customers AS c ON o.customer_id = c.customer_id;
SELECT c.name FROM orders AS o JOIN customers AS c ON o.customer_id = c.customer_id;

SELECT customers.name FROM customers AS c;
SELECT c.name FROM customers AS c;

SELECT SUM(CASE WHEN status = 'paid' THEN total END) / SUM(total);
SELECT SUM(CASE WHEN status = 'paid' THEN total END) / SUM(total) FROM orders;

SELECT x.name FROM customers;
SELECT customers.name FROM customers;

SELECT customer_name FROM customer;
SELECT customers.name FROM customers;

SELECT p.name, p.product_id FROM products AS p;
SELECT p.product_name, p.id FROM products AS p;

SELECT OrderId FROM OrderItems;
SELECT order_items.order_id FROM order_items;

SELECT customer_id FROM orders AS o JOIN customers AS c ON o.customer_id = c.customer_id;
SELECT o.customer_id FROM orders AS o JOIN customers AS c ON o.customer_id = c.customer_id;

SELECT country, SUM(total) FROM orders GROUP BY 1;
SELECT customers.country, SUM(total) FROM orders JOIN customers ON orders.customer_id = customers.customer_id GROUP BY 1;

SELECT c.country, i.quantity FROM order_items AS i;
SELECT c.country, i.quantity FROM order_items AS i JOIN orders ON i.order_id = orders.order_id JOIN customers AS c ON orders.customer_id = c.customer_id;

SELECT p.price, o.status FROM orders AS o JOIN products AS p ON o.product_id = p.id AND p.price > 3;
SELECT p.price, o.status FROM orders AS o JOIN order_items ON order_items.order_id = o.order_id JOIN products AS p ON order_items.product_id = p.id AND p.price > 3;

SELECT status, COUNT(*) FROM orders;
SELECT status, COUNT(*) FROM orders GROUP BY status;

SELECT c.name, SUM(o.total) FROM customers AS c JOIN orders AS o ON c.customer_id = o.customer_id GROUP BY o.customer_id;
SELECT c.name, SUM(o.total) FROM customers AS c JOIN orders AS o ON c.customer_id = o.customer_id GROUP BY o.customer_id, c.name;

SELECT status FROM orders WHERE total > 1 AND COUNT(*) > 1 GROUP BY status;
SELECT status FROM orders WHERE total > 1 GROUP BY status HAVING COUNT(*) > 1;

SELECT name FROM customers WHERE country IN ('spain', 'Sweden', 'cote d''ivoire');
SELECT name FROM customers WHERE country IN ('Spain', 'Sweden', 'Côte d''Ivoire');

SELECT COUNT(*) FROM orders WHERE status <> 'PAID';
SELECT COUNT(*) FROM orders WHERE status <> 'paid';

SELECT name FROM customers WHERE country = "Spain";
SELECT name FROM customers WHERE country = 'Spain';

SELECT TOP 1 total FROM orders ORDER BY total DESC;
SELECT total FROM orders ORDER BY total DESC LIMIT 1;

SELECT DATE_FORMAT(ordered_on, '%Y-%m') FROM orders;
SELECT STRFTIME(CAST(ordered_on AS TIMESTAMP), '%Y-%m') FROM orders;

WITH big AS (SELECT o.customer_id, o.totals FROM orders AS o) SELECT b.customer_id FROM big;
WITH big AS (SELECT o.customer_id, o.total FROM orders AS o) SELECT big.customer_id FROM big;
