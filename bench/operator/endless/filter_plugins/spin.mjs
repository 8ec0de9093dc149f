export function spin(forever) {
  while (forever);
  return forever;
}
