export function StatusOptions() {
  return (
    <>
      <option value="SUCCESS">Success</option>
      <option value="FAILURE">Failure</option>
      <option value="PROGRESS">Progress</option>
    </>
  );
}
