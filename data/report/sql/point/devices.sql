-- The stored sample of devices
SELECT device, round(x_m, 1) AS x_m, round(y_m, 1) AS y_m, moves FROM device_positions
WHERE study_id = :study AND point = :point;
