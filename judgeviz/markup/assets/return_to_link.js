{
  const link = sessionStorage.getItem("judgeviz link");
  sessionStorage.removeItem("judgeviz link");
  if (link && link !== location.href) location.replace(link);
}
